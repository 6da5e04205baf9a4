import { randomUUID } from 'node:crypto';
import { MAX_BATCH_BYTES } from '../driver/contract.js';
import type { Backend } from './backend.js';
import { type HeldJob, toHash, toHeldJob } from './job-layout.js';
import type { Session } from './session.js';

/** Another worker may take the jobs that were measured, so this also limits how far a batch can pass its size. */
const MAX_WAVE = 100;

/** The payload sizes of the jobs that are next in line, in the order BullMQ fetches them. */
const MEASURE_NEXT = `
local jobPrefix, limit = ARGV[1], tonumber(ARGV[2])
local plain, prioritized = redis.call('LRANGE', KEYS[1], -limit, -1), redis.call('ZRANGE', KEYS[2], 0, limit - 1)
local sizes = {}
for place = 1, math.min(limit, #plain + #prioritized) do
  local id = plain[#plain - place + 1] or prioritized[place - #plain]
  sizes[place] = redis.call('HSTRLEN', jobPrefix .. id, 'data')
end
return sizes`;

/** The jobs that were locked, and what the last fetch said about when to try again (0 for nothing). */
export interface FetchResult {
  readonly jobs: HeldJob[];
  limitedForMs: number;
  nextDueAt: number;
}

/**
 * Locks up to `limit` jobs. BullMQ fetches one job per command, so commands go in waves, starting with a single one.
 * Each wave also measures what is left, and the next asks only for jobs that exist and fit in the batch.
 */
export async function fetchJobs(
  session: Session,
  backend: Backend,
  queue: string,
  limit: number,
): Promise<FetchResult> {
  const result: FetchResult = { jobs: [], limitedForMs: 0, nextDueAt: 0 };
  const lease = randomUUID();
  let bytesLeft = MAX_BATCH_BYTES;

  const fetchOne = async (): Promise<void> => {
    const [fields, id, limitedForMs, nextDueAt] = await backend.fetch(lease);
    result.limitedForMs = limitedForMs;
    result.nextDueAt = nextDueAt;
    if (!fields) return;
    const job = toHeldJob(queue, id, toHash(fields), lease);
    result.jobs.push(job);
    bytesLeft -= job.payload.length;
  };

  const measure = async (count: number): Promise<number[]> => {
    // A fetch waits for this too before it is sent, and the measurement must come after the fetches.
    await backend.client;
    const keys = [backend.toKey('wait'), backend.toKey('prioritized')];
    return count > 0 ? session.evaluate(MEASURE_NEXT, keys, [backend.toKey(''), count]) : [];
  };

  for (let wave = 1; wave > 0; ) {
    const expected = result.jobs.length + wave;
    const fetches = Promise.allSettled(Array.from({ length: wave }, fetchOne));
    const sizes = await measure(Math.min(limit - expected, MAX_WAVE)).catch(() => []);
    const failure = (await fetches).find((fetch) => fetch.status === 'rejected');
    // Jobs that are already locked must be handed out, or they would count as crashed.
    if (failure && result.jobs.length === 0) throw failure.reason;
    wave = result.jobs.length < expected ? 0 : countThatFit(sizes, bytesLeft);
  }
  return result;
}

function countThatFit(sizes: readonly number[], bytes: number): number {
  let count = 0;
  for (let left = bytes; count < sizes.length && left > 0; count++) left -= sizes[count] as number;
  return count;
}
