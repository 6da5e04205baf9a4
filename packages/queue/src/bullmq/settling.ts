import type { MinimalJob } from 'bullmq';
import type { LeaseResult } from '../driver/contract.js';
import type { Outcome } from '../driver/records.js';
import type { Backend } from './backend.js';
import { appendDeadLetter } from './dead-letters.js';
import { DUE_AT_FIELD, FINAL_RUN_FIELD, failureFields, type HeldJob, toReturnValue } from './job-layout.js';
import { changeIfHeld } from './leases.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';

/** Ends claims, each with one of BullMQ's scripts, all sent together. It never rejects. */
export function settleJobs(store: RedisStore, outcomes: readonly Outcome[]): Promise<LeaseResult[]> {
  const settleAll = async (session: Session): Promise<LeaseResult[]> => {
    const failed = (error: unknown): LeaseResult => {
      session.link.explain(error);
      return 'failed';
    };
    const settle = (outcome: Outcome): Promise<LeaseResult> =>
      endClaim(session, outcome, store.context.deadLetterMaxEntries).then(toLeaseResult, failed);

    const results = outcomes.map((outcome) => (keepsPlace(outcome) ? undefined : settle(outcome)));
    const queuesToWake = new Set<string>();
    // Each of these goes to the front of its line, so the last goes first.
    for (let index = outcomes.length - 1; index >= 0; index--) {
      if (results[index]) continue;
      const outcome = outcomes[index] as Outcome;
      results[index] = settle(outcome);
      queuesToWake.add(outcome.job.queue);
    }
    const settled = await Promise.all(results as Promise<LeaseResult>[]);
    // BullMQ sets no marker for a prioritized job that is given back. Without one, the next poll finds it.
    await Promise.allSettled(
      [...queuesToWake].map((queue) => session.redis.zadd(session.queue(queue).toKey('marker'), 0, '0')),
    );
    return settled;
  };
  return store.call(settleAll).catch(() => outcomes.map(() => 'failed'));
}

const keepsPlace = (outcome: Outcome): boolean => outcome.kind === 'released' && outcome.delayMs <= 0;

const toLeaseResult = (code: number): LeaseResult => (code < 0 ? 'lost' : 'done');

/** Resolves with BullMQ's code, which is negative if the job or its lock is gone. */
async function endClaim(session: Session, outcome: Outcome, maxDeadLetters: number): Promise<number> {
  const job = outcome.job as HeldJob;
  const backend = session.queue(job.queue);
  if (job.hasFinalRunMark) await changeIfHeld(session, job, 'HDEL', [FINAL_RUN_FIELD]);

  switch (outcome.kind) {
    case 'completed': {
      const result = toReturnValue(outcome.result);
      return backend.script(
        'moveToFinished',
        backend.moveToCompletedArgs(toBullRef(job), result, !outcome.keep, job.lease),
      );
    }
    case 'retry':
      return postpone(backend, job, outcome.delayMs, failureFields(outcome.failure));
    case 'released':
      return keepsPlace(outcome) ? backend.giveBack(job.id, job.lease) : postpone(backend, job, outcome.delayMs);
    case 'dead': {
      // The record comes first: a crash in between repeats it, which readers collapse, rather than losing it.
      if (!(await appendDeadLetter(session, outcome, maxDeadLetters))) return -1;
      // BullMQ adds one to `atm`, its count of attempts made.
      const fields = { ...failureFields(outcome.failure), atm: outcome.attemptsMade - job.priorAttempts - 1 };
      const args = backend.moveToFailedArgs(toBullRef(job), outcome.failure.message, false, job.lease, false, fields);
      return backend.script('moveToFinished', args);
    }
  }
}

/** Only a delay that follows a failure uses an attempt. */
function postpone(backend: Backend, job: HeldJob, delayMs: number, failure?: Record<string, string>): Promise<number> {
  const now = Date.now();
  const delay = Math.ceil(delayMs);
  const options = { skipAttempt: !failure, fieldsToUpdate: { ...failure, [DUE_AT_FIELD]: now + delay } };
  return backend.script('moveToDelayed', backend.moveToDelayedArgs(job.id, now, job.lease, delay, options));
}

/** All that BullMQ reads of a job to finish it. */
const toBullRef = (job: HeldJob): MinimalJob =>
  ({ id: job.id, opts: { attempts: job.maxAttempts - job.priorAttempts } }) as MinimalJob;
