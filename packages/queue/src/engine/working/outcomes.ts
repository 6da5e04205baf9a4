import { type ClaimedJob, type Outcome, released } from '../../driver/records.js';
import { backoffDelayMs } from '../../jobs/backoff.js';
import { messageOf, NonRetryableError } from '../../jobs/errors.js';
import { describeFailure } from '../../jobs/failure.js';
import type { QueueLogger } from '../../jobs/logger.js';
import { encodePayload } from '../../jobs/payload.js';
import { RetryLater } from '../../jobs/retry-later.js';
import type { EventHub } from '../events.js';
import type { QueueSettings } from '../queue-options.js';
import type { Handler } from '../work-plan.js';

export function outcomeOfReturn(
  job: ClaimedJob,
  handler: Handler,
  value: unknown,
  { settings, logger }: { readonly settings: QueueSettings; readonly logger: QueueLogger },
): Outcome {
  const keep = (handler.options.keepCompletedMs ?? settings.keepCompletedMs) > 0;
  let result: string | undefined;
  try {
    if (keep && value !== undefined) result = encodePayload(value, job.name, settings.maxPayloadBytes, 'result').json;
  } catch (error) {
    // The work is done, and failing the job over its result would repeat it.
    logger.warn(`Job ${job.id} completed, but its result is not kept. ${messageOf(error)}`);
  }
  return { kind: 'completed', job, keep, result };
}

export function outcomeOfThrow(job: ClaimedJob, thrown: unknown, shuttingDown: boolean): Outcome {
  const verdict = verdictOf(thrown);
  if (verdict instanceof RetryLater) return released(job, Math.ceil(verdict.delayMs));
  // The application may already have closed what the handler needs, which is no fault of the job's.
  if (shuttingDown) return released(job);
  const attemptsMade = job.attemptsMade + 1;
  const failure = describeFailure(thrown);
  return verdict === 'final' || attemptsMade >= job.maxAttempts
    ? { kind: 'dead', job, attemptsMade, failure }
    : { kind: 'retry', job, delayMs: backoffDelayMs(job.backoff, attemptsMade), failure };
}

function verdictOf(thrown: unknown): RetryLater | 'final' | 'retryable' {
  try {
    if (thrown instanceof RetryLater) return thrown;
    // BullMQ's own way of saying the same, recognised by name so that BullMQ need not be loaded.
    const isUnrecoverable = thrown instanceof Error && thrown.name === 'UnrecoverableError';
    return thrown instanceof NonRetryableError || isUnrecoverable ? 'final' : 'retryable';
  } catch {
    return 'retryable';
  }
}

/** Tells listeners and the log of an outcome that the store has recorded. `value` is what was returned or thrown. */
export function announce(
  { kind, job }: Outcome,
  value: unknown,
  { events, logger }: { readonly events: EventHub; readonly logger: QueueLogger },
): void {
  if (kind === 'released' || (kind === 'completed' && !events.isHeard('completed'))) return;
  const about = { id: job.id, queue: job.queue, jobName: job.name, attempt: job.attemptsMade + 1 };
  if (kind === 'completed') {
    events.emit('completed', { ...about, result: value });
    return;
  }
  events.emit('failed', { ...about, error: value, willRetry: kind === 'retry' });
  if (kind !== 'dead') return;
  // Error messages often quote the payload, so the log only points to the record.
  logger.warn(`Job ${job.id} is dead; inspectDeadLetters('${job.name}') shows why`);
  events.emit('dead', { ...about, error: value });
}
