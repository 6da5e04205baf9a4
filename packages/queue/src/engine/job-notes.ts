import type { JobData } from '../driver/records.js';
import { decodePayload, type PayloadPath } from '../jobs/payload.js';

/** What the engine keeps beside a payload. Most jobs have nothing to note, and then nothing is stored. */
export interface JobNotes {
  readonly dates?: readonly PayloadPath[] | undefined;
  /** The headers of the enqueuing trace. */
  readonly trace?: Readonly<Record<string, string>> | undefined;
}

export const writeNotes = (dates: JobNotes['dates'], trace: JobNotes['trace']): string | undefined =>
  dates || trace ? JSON.stringify({ dates, trace } satisfies JobNotes) : undefined;

export const readNotes = ({ notes }: Pick<JobData, 'notes'>): JobNotes | undefined =>
  notes === undefined ? undefined : JSON.parse(notes);

export const readPayload = (job: Pick<JobData, 'payload' | 'notes'>): unknown =>
  decodePayload(job.payload, readNotes(job)?.dates);
