/** How the wait grows from one retry to the next. */
export type QueueBackoffType = 'fixed' | 'exponential';

/** How long a failed job waits before its next attempt. */
export interface QueueBackoffOptions {
  /** `exponential` doubles the wait on each retry. Default: `fixed`. */
  readonly type?: QueueBackoffType;
  /** The wait before the first retry; 0 retries at once. Default: 1,000. */
  readonly delayMs?: number;
  /** The longest wait. Default: 100 years. */
  readonly maxDelayMs?: number;
  /** The share of each wait, from 0 to 1, that may be taken off at random. Default: 0. */
  readonly jitter?: number;
}

/** Backoff as it is stored with a job, so that later changes of default leave the job alone. */
export type Backoff = QueueBackoffOptions & Required<Pick<QueueBackoffOptions, 'type' | 'delayMs'>>;

/** 100 years: every store can still represent the time that far ahead. */
export const MAX_DELAY_MS = 100 * 365 * 24 * 60 * 60 * 1000;

export function resolveBackoff(options: QueueBackoffOptions | undefined): Backoff | undefined {
  return options && { ...options, type: options.type ?? 'fixed', delayMs: options.delayMs ?? 1000 };
}

/** The wait before retry number `retry`, counted from 1. */
export function backoffDelayMs(backoff: Backoff | undefined, retry: number): number {
  if (!backoff) return 0;
  const { type, delayMs, maxDelayMs = MAX_DELAY_MS, jitter = 0 } = backoff;
  // The exponent is capped because 0 × Infinity is NaN.
  const growth = type === 'exponential' ? 2 ** Math.min(retry - 1, 64) : 1;
  return Math.round(Math.min(delayMs * growth, maxDelayMs) * (1 - jitter * Math.random()));
}
