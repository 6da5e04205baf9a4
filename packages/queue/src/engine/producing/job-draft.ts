import type { NewJob } from '../../driver/records.js';
import { resolveBackoff } from '../../jobs/backoff.js';
import type { EnqueueOptions } from '../../jobs/job-options.js';
import { decodePayload, type EncodedPayload } from '../../jobs/payload.js';
import { checkSchema } from '../../jobs/schema.js';
import type { JobDefinition } from '../job-catalog.js';
import { type JobNotes, writeNotes } from '../job-notes.js';
import { newJobIds } from './job-ids.js';

/** A job whose payload has been captured, and which has no id yet. */
export interface JobDraft {
  readonly definition: JobDefinition;
  readonly payload: EncodedPayload;
}

/** Checks what a worker will read back, which is not always the object that was passed in. */
export async function checkDraft({ definition: { schema, name }, payload }: JobDraft): Promise<void> {
  if (schema) await checkSchema(schema, decodePayload(payload.json, payload.dates), name);
}

export function toNewJobs(drafts: readonly JobDraft[], options: EnqueueOptions, trace: JobNotes['trace']): NewJob[] {
  const backoff = resolveBackoff(options.backoff);
  const delayMs = options.debounce?.ms ?? options.delayMs;
  const ids = newJobIds(drafts.length);
  return drafts.map(({ definition, payload }, index) => ({
    id: ids[index] as string,
    queue: definition.queue,
    name: definition.name,
    payload: payload.json,
    notes: writeNotes(payload.dates, trace),
    priority: options.priority ?? definition.priority,
    maxAttempts: options.attempts ?? definition.attempts,
    attemptsMade: 0,
    backoff: backoff ?? definition.backoff,
    delayMs: delayMs && Math.ceil(delayMs),
    runAt: options.runAt && Math.max(options.runAt.getTime(), 0),
    uniqueKey: options.uniqueKey,
    debounceKey: options.debounce?.key,
  }));
}
