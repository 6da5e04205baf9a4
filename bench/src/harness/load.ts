import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from './client.js';
import { type Ledger, now } from './ledger.js';

export const BULK_SIZE = 1000;
export const CALLERS = 64;
export const CONCURRENCY = 24;

export const perSecond = (count: number, from: number, to = now()): number => (count * 1000) / (to - from);

/** A condition that holds for the next `ms`. */
export function during(ms: number): () => boolean {
  const end = now() + ms;
  return () => now() < end;
}

/** Has `callers` loops each repeat `call`, one call after another, while `goOn` holds. */
export async function repeat(callers: number, goOn: () => boolean, call: () => unknown): Promise<void> {
  const loop = async () => {
    while (goOn()) await call();
  };
  await Promise.all(Array.from({ length: callers }, loop));
}

/** Stores `count` jobs in bulk, with a second call always on its way to keep set-up short. */
export function fill(client: Pick<Client, 'enqueueMany'>, ledger: Ledger, count: number): Promise<void> {
  const end = ledger.issued + count;
  const next = () => client.enqueueMany(ledger.issueMany(Math.min(BULK_SIZE, end - ledger.issued)));
  return repeat(2, () => ledger.issued < end, next);
}

/**
 * Resolves with the time at which the store was seen empty. That is when the last look began, so what a look costs on
 * a given table is left out.
 */
export async function emptyAt(countUnfinished: () => Promise<number>): Promise<number> {
  const isPatient = during(30_000);
  for (;;) {
    const at = now();
    const unfinished = await countUnfinished();
    if (unfinished === 0) return at;
    assert(isPatient(), `${unfinished} jobs stayed in the store`);
    await sleep(1);
  }
}
