import type { DeadLetter, Outcome } from '../driver/records.js';
import { readObject } from './job-layout.js';

export type DeadOutcome = Extract<Outcome, { kind: 'dead' }>;

/** One entry of a dead-letter list. */
export interface ListedLetter extends DeadLetter {
  /** Written by this driver. fluo's own queue names no queue, and its records may outlive their jobs. */
  readonly isOurs: boolean;
}

/** The fields that fluo's own queue reads, and then ours, which it ignores. */
export function writeRecord({ job, attemptsMade, failure }: DeadOutcome): string {
  return JSON.stringify({
    attemptsMade,
    errorMessage: failure.message,
    failedAt: new Date().toISOString(),
    jobId: job.id,
    jobName: job.name,
    payload: readPayload(job.payload),
    queue: job.queue,
    errorStack: failure.stack,
    notes: job.notes,
  });
}

/** Gives `undefined` for a malformed record. */
export function readRecord(text: string): ListedLetter | undefined {
  const { attemptsMade, errorMessage, failedAt, jobId, jobName, payload, queue, errorStack, notes } =
    readObject<Record<string, unknown>>(text);
  const time = typeof failedAt === 'string' ? Date.parse(failedAt) : Number.NaN;
  if (typeof jobId !== 'string' || typeof jobName !== 'string' || typeof errorMessage !== 'string') return undefined;
  if (!isCount(attemptsMade) || Number.isNaN(time) || payload === undefined) return undefined;
  return {
    id: jobId,
    queue: asText(queue) ?? jobName,
    name: jobName,
    payload: JSON.stringify(payload),
    notes: asText(notes),
    attemptsMade,
    failure: { message: errorMessage, stack: asText(errorStack) },
    failedAt: time,
    isOurs: typeof queue === 'string',
  };
}

const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

const isCount = (value: unknown): value is number => Number.isInteger(value) && (value as number) >= 0;

/** A job may have died because its data is not JSON. Its record must still be readable. */
function readPayload(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
