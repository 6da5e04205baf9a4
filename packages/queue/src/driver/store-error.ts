import { QueueError } from '../jobs/errors.js';

/**
 * - `unreachable`: the call had no effect, and may succeed later (down, full, read-only, or a key is locked).
 * - `unanswered`: the call was sent and may or may not have taken effect.
 * - `rejected`: the call had no effect, and repeating it will not help.
 */
export type StoreFault = 'unreachable' | 'unanswered' | 'rejected';

/** A store call failed. The message holds no password and no payload. */
export class StoreError extends QueueError {
  override name = 'StoreError';

  constructor(
    readonly fault: StoreFault,
    message: string,
    options?: ErrorOptions,
  ) {
    super(fault === 'rejected' ? 'STORE_REJECTED' : 'STORE_UNAVAILABLE', message, options);
  }
}

/** The store has no room for more, and gets it back only as its jobs are worked off. */
export class StoreFullError extends StoreError {
  constructor(message: string) {
    super('unreachable', message);
  }
}
