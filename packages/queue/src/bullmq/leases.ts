import { mapByGroup } from '../driver/batches.js';
import type { LeaseResult } from '../driver/contract.js';
import type { ClaimedJob } from '../driver/records.js';
import { EVEN_IF_FULL } from './full-redis.js';
import { FINAL_RUN_FIELD, type HeldJob } from './job-layout.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';

const COMMAND_IF_HELD = `${EVEN_IF_FULL}
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
redis.call(ARGV[2], KEYS[2], unpack(ARGV, 3))
return 1`;

/** Extends the locks of jobs, with one script per queue. It never rejects. */
export function renewLeases(store: RedisStore, jobs: readonly ClaimedJob[]): Promise<LeaseResult[]> {
  const renewInQueue = async (group: ClaimedJob[], queue: string): Promise<LeaseResult[]> => {
    const ids = group.map((job) => job.id);
    const tokens = group.map((job) => job.lease);
    const lost = new Set(
      await store.call((session) => session.queue(queue).extendLocks(ids, tokens, store.context.leaseMs)),
    );
    return ids.map((id) => (lost.has(id) ? 'lost' : 'done'));
  };
  // BullMQ answers with ids, so two claims of one job, the older of them lost, must not share a call.
  const seen = new Set<string>();
  const groupOf = (job: ClaimedJob): string => {
    const isRepeat = seen.size === seen.add(job.id).size;
    return isRepeat ? `${job.queue}:${job.lease}` : job.queue;
  };
  return mapByGroup(jobs, groupOf, (group) =>
    renewInQueue(group, (group[0] as ClaimedJob).queue).catch(() => group.map((): LeaseResult => 'failed')),
  );
}

/** Writes progress or the final-run mark, if the lease is still held. It never rejects. */
export function annotateJob(
  store: RedisStore,
  job: HeldJob,
  { progress, finalRun }: { readonly progress?: string; readonly finalRun?: true },
): Promise<LeaseResult> {
  // Set before the write, which may take effect without an answer.
  job.hasFinalRunMark ||= finalRun === true;
  const fields = [
    ...(progress === undefined ? [] : ['progress', progress]),
    ...(finalRun ? [FINAL_RUN_FIELD, '1'] : []),
  ];
  return store
    .call((session) => changeIfHeld(session, job, 'HSET', fields))
    .then(
      (held) => (held ? 'done' : 'lost'),
      () => 'failed',
    );
}

/** Runs a command on a job's hash, unless the lease is lost. Returns whether it ran. */
export async function changeIfHeld(
  session: Session,
  job: ClaimedJob,
  command: 'HSET' | 'HDEL',
  args: readonly string[],
): Promise<boolean> {
  const backend = session.queue(job.queue);
  const keys = [backend.lockKey(job.id), backend.toKey(job.id)];
  return (await session.evaluate(COMMAND_IF_HELD, keys, [job.lease, command, ...args])) === 1;
}
