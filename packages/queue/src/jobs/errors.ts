/** The stable identifier of each kind of failure. Messages may be reworded; codes are not. */
export type QueueErrorCode =
  | 'INVALID_OPTION'
  | 'INVALID_CONFIGURATION'
  | 'INVALID_PAYLOAD'
  | 'UNKNOWN_JOB'
  | 'QUEUE_STOPPED'
  | 'ENQUEUE_NOT_STORED'
  | 'ENQUEUE_OUTCOME_UNKNOWN'
  | 'STORE_UNAVAILABLE'
  | 'STORE_REJECTED'
  | 'SCHEMA_MISMATCH'
  | 'JOB_TIMED_OUT'
  | 'JOB_LEASE_LOST'
  | 'JOB_INTERRUPTED'
  | 'JOB_CRASHED'
  | 'NON_RETRYABLE'
  | 'RETRY_LATER';

/** The base of every error that the queue throws. Branch on `code`. */
export class QueueError extends Error {
  override name = 'QueueError';

  constructor(
    readonly code: QueueErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** An option or argument is unknown or breaks its rule. The message names the option, the rule and the value. */
export class InvalidOptionError extends QueueError {
  override name = 'InvalidOptionError';

  constructor(message: string) {
    super('INVALID_OPTION', message);
  }
}

/** Options, workers or stores that are each valid do not fit together. */
export class ConfigurationError extends QueueError {
  override name = 'ConfigurationError';

  constructor(message: string, options?: ErrorOptions) {
    super('INVALID_CONFIGURATION', message, options);
  }
}

/** A payload would not survive storage, is too large, or fails its schema. */
export class InvalidPayloadError extends QueueError {
  override name = 'InvalidPayloadError';

  constructor(
    jobName: string,
    /** Where the fault is, such as `payload.items[2].price`. */
    readonly path: string,
    problem: string,
  ) {
    super('INVALID_PAYLOAD', `Invalid ${jobName} job: ${path} ${problem}`);
  }
}

/** What became of one job of a failed enqueue. A job whose outcome is `unknown` may still run, under this id. */
export interface EnqueueOutcome {
  readonly id: string;
  readonly outcome: 'stored' | 'not-stored' | 'unknown';
}

/** The store did not confirm every job. The code is `ENQUEUE_OUTCOME_UNKNOWN` if any write went unanswered. */
export class EnqueueError extends QueueError {
  override name = 'EnqueueError';

  constructor(
    /** One entry per job, in the order they were passed. */
    readonly jobs: readonly EnqueueOutcome[],
    cause: Error,
  ) {
    const unknown = jobs.some((job) => job.outcome === 'unknown');
    super(unknown ? 'ENQUEUE_OUTCOME_UNKNOWN' : 'ENQUEUE_NOT_STORED', `${summarize(jobs)}: ${cause.message}`, {
      cause,
    });
  }
}

function summarize(jobs: readonly EnqueueOutcome[]): string {
  const [only] = jobs;
  if (only && jobs.length === 1) {
    return `Job ${only.id} ${only.outcome === 'unknown' ? 'may or may not have been stored' : 'was not stored'}`;
  }
  const count = (outcome: EnqueueOutcome['outcome']): number => jobs.filter((job) => job.outcome === outcome).length;
  return `Of ${jobs.length} jobs, ${count('stored')} were stored, ${count('not-stored')} were not and ${count('unknown')} may have been (see error.jobs)`;
}

/** Throw this from a handler to make the job dead at once, whatever attempts it has left. */
export class NonRetryableError extends QueueError {
  override name = 'NonRetryableError';

  constructor(message = 'The job failed and must not be retried', options?: ErrorOptions) {
    super('NON_RETRYABLE', message, options);
  }
}

/** The message of anything thrown. A refused connection to a host with several addresses has none of its own. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
