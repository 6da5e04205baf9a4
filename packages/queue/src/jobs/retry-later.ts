import { QueueError } from './errors.js';
import { delay } from './job-options.js';
import { check } from './rules.js';

/** Throw this from a handler to run the job again after `delayMs`. It uses no attempt and emits no event. */
export class RetryLater extends QueueError {
  override name = 'RetryLater';

  /** @throws InvalidOptionError unless `delayMs` is a delay that `enqueue` would accept. */
  constructor(readonly delayMs: number) {
    super('RETRY_LATER', `The job asked to run again in ${delayMs} ms`);
    check('RetryLater', 'delayMs', delayMs, delay);
  }
}
