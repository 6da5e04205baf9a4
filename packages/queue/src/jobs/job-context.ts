/** What a handler is told about the run it is in. */
export interface JobContext {
  /** The id that `enqueue` returned. It is the same on every attempt and in every store. */
  readonly id: string;
  /** The number of this attempt, from 1. */
  readonly attempt: number;
  /** How many attempts the job may use. */
  readonly maxAttempts: number;
  /** Aborts on timeout, cancel, a lost lease or the shutdown deadline. Its reason is a `QueueError`. */
  readonly signal: AbortSignal;
  /**
   * Records a JSON value that `getJob` shows. Calls made during a write are merged and the last one wins.
   * The promise never rejects, since a store that is down should not fail the job.
   * @throws InvalidPayloadError if JSON would damage the value.
   */
  progress(value: unknown): Promise<void>;
}
