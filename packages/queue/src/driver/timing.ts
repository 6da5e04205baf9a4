import { setTimeout as sleep } from 'node:timers/promises';

const MAX_GRACE_MS = 1000;

/** Settles as `work` does, or as `onTimeout` returns or throws once `timeoutMs` has passed. */
export function withDeadline<Value>(work: Promise<Value>, timeoutMs: number, onTimeout: () => Value): Promise<Value> {
  return new Promise((resolve, reject) => {
    let settled = false;
    const expire = (): void => {
      if (!settled) resolve(Promise.resolve().then(onTimeout));
    };
    const dueAt = performance.now() + timeoutMs;
    // A late timer means a blocked event loop: the call may only just have been sent, or its answer be still unread.
    let timer = setTimeout(() => {
      const graceMs = Math.min(performance.now() - dueAt, MAX_GRACE_MS);
      timer = setTimeout(() => setImmediate(expire), Math.max(graceMs, 0));
    }, timeoutMs);
    const finish = (): void => {
      settled = true;
      clearTimeout(timer);
    };
    work.then(
      (value) => {
        finish();
        resolve(value);
      },
      (error: unknown) => {
        finish();
        reject(error);
      },
    );
  });
}

/** Waits `delayMs`, or less if `signal` aborts. It never rejects. */
export function pause(delayMs: number, signal?: AbortSignal): Promise<void> {
  return sleep(delayMs, undefined, { signal }).catch(() => undefined);
}

/** The wait after `failures` failures in a row: it doubles from 25 ms to a cap of 1 s, spread at random. */
export function retryDelayMs(failures: number): number {
  return Math.min(25 * 2 ** Math.max(failures - 1, 0), 1000) * (0.5 + Math.random() / 2);
}

/**
 * Runs `task` now, and again `intervalMs` after each run ends, until `signal` aborts. A failed run is simply followed by
 * the next: outages are reported once, by the store's monitor, and not by every chore that meets them.
 */
export async function repeat(task: () => Promise<unknown>, intervalMs: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await task().catch(() => undefined);
    await pause(intervalMs, signal);
  }
}
