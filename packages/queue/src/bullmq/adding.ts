import type { IRedisTransaction } from 'bullmq';
import type { AddResult } from '../driver/contract.js';
import type { NewJob } from '../driver/records.js';
import type { StoreError } from '../driver/store-error.js';
import type { Backend } from './backend.js';
import { debounceId, dueScore, toBullJob } from './job-layout.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';

const PREPARE_INTERVAL_MS = 5;

/**
 * Left alone, BullMQ would drop the new payload if the keyed job has left the delayed set, and would replace a job that
 * is there for a retry. Freeing the key of any job that has come due makes the new one a job of its own.
 */
const FREE_DUE_DEBOUNCE_KEY = `
local key, delayed, jobPrefix, dueScore = KEYS[1], KEYS[2], ARGV[1], tonumber(ARGV[2])
local id = redis.call('GET', key)
if not id then return end
local score = tonumber(redis.call('ZSCORE', delayed, id))
if not score or score <= dueScore or redis.call('HEXISTS', jobPrefix .. id, 'ats') == 1 then
  redis.call('DEL', key)
end`;

/** Stores jobs in order and answers for each. It never rejects. */
export function addJobs(store: RedisStore, jobs: readonly NewJob[], timeoutMs: number): Promise<AddResult[]> {
  const addAll = (session: Session): Promise<AddResult[]> => {
    const explain = (error: unknown): StoreError => session.link.explain(error);
    const now = Date.now();
    const results = jobs.map((job) => addJob(session, job, now).catch(explain));
    session.link.flush();
    return Promise.all(results);
  };
  return store.call(addAll, timeoutMs).catch((error: StoreError) => jobs.map(() => error));
}

/** Sends the job at once, and resolves with the id under which it is stored. */
export function addJob(session: Session, job: NewJob, now: number): Promise<string> {
  const backend = session.queue(job.queue);
  if (Math.abs(now - backend.preparedAt) >= PREPARE_INTERVAL_MS) {
    backend.preparedAt = now;
    // Promoting keeps the new job behind delayed ones that came due while no worker was fetching.
    // Whatever fails these two fails the job as well, and is reported there.
    Promise.all([session.register(job.queue), backend.promoteDueJobs()]).catch(() => undefined);
  }
  return job.debounceKey === undefined
    ? backend.addJobToTransaction(session.scripts.client, toBullJob(job, now), job.id)
    : addDebounced(session, backend, job, job.debounceKey, now);
}

async function addDebounced(
  session: Session,
  backend: Backend,
  job: NewJob,
  key: string,
  now: number,
): Promise<string> {
  const transaction = session.scripts.client.multi() as IRedisTransaction & { eval(...args: unknown[]): unknown };
  const keys = [backend.toKey(`de:${debounceId(key)}`), backend.toKey('delayed')];
  transaction.eval(FREE_DUE_DEBOUNCE_KEY, keys.length, ...keys, backend.toKey(''), dueScore());
  // The command is queued before this returns, and waiting here would let later jobs overtake this one.
  void backend.addJobToTransaction(transaction, toBullJob(job, now), job.id);
  const [error, id] = (await transaction.exec())?.at(-1) ?? [];
  if (error) throw error;
  return id as string;
}
