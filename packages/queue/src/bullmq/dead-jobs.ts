import type { DeadSelector } from '../driver/contract.js';
import { Departures, deleteFinished, STEP_SIZE } from './finished-jobs.js';
import { DUE_AT_FIELD, FINAL_RUN_FIELD, optionsForReplay } from './job-layout.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';
import { type Member, type Position, readRange, type SetRange } from './sorted-sets.js';

/** Clears what BullMQ's retry would keep: the count of stalls, the key, and the traces of the last run. */
const RESET_IF_DEAD = `
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return end
redis.call('HSET', KEYS[2], 'opts', ARGV[2], '${DUE_AT_FIELD}', ARGV[3])
redis.call('HDEL', KEYS[2], 'stc', 'deid', 'stacktrace', 'progress', '${FINAL_RUN_FIELD}')`;

/** Takes dead jobs out of the failed set, and returns the ids of those that were still in it. */
type Action = (session: Session, queue: string, jobs: readonly Position[]) => Promise<string[]>;

export const replayDeadJobs = (store: RedisStore, selector: DeadSelector): Promise<number> =>
  forDeadJobs(store, selector, replay);

export const discardDeadJobs = (store: RedisStore, selector: DeadSelector): Promise<number> =>
  forDeadJobs(store, selector, (session, queue, jobs) => deleteFinished(session, queue, 'failed', jobs));

const replay: Action = async (session, queue, jobs) => {
  const backend = session.queue(queue);
  const resetJob = async ({ id }: Position): Promise<unknown> => {
    const options = optionsForReplay(await session.redis.hget(backend.toKey(id), 'opts'));
    return session.evaluate(RESET_IF_DEAD, [backend.toKey('failed'), backend.toKey(id)], [id, options, Date.now()]);
  };
  await Promise.all(jobs.map(resetJob));
  const codes = await Promise.all(jobs.map(({ id }) => backend.revive(id)));
  return jobs.filter((_, index) => codes[index] === 0).map(({ id }) => id);
};

async function forDeadJobs(store: RedisStore, { name, queue, ids }: DeadSelector, action: Action): Promise<number> {
  const departures = new Departures(name);
  for (const each of queue === undefined ? await queuesWithDead(store, name) : [queue]) {
    for await (const members of ids ? findByIds(store, each, ids) : walkFailedSet(store, each)) {
      const jobs = members.filter((member) => member.name === name);
      if (jobs.length > 0) departures.add(each, jobs, await store.call((session) => action(session, each, jobs)));
    }
  }
  await departures.removeDeadLetters(store);
  return departures.count;
}

/** fluo's own queue registers nothing, but always names a queue after its job. */
function queuesWithDead(store: RedisStore, name: string): Promise<Set<string>> {
  return store.call(async (session) => {
    const queues = await session.redis.smembers(store.keys.queues);
    const found = await Promise.all(queues.map((queue) => session.redis.sismember(store.keys.deadNames(queue), name)));
    return new Set([name, ...queues.filter((_, index) => found[index])]);
  });
}

/** Ends at the job that was newest at the start, so a replayed job that dies again is not met twice. */
async function* walkFailedSet(store: RedisStore, queue: string): AsyncGenerator<Member[]> {
  const read = (range: Omit<SetRange, 'set'>): Promise<Member[]> =>
    store.call((session) => readRange(session, session.queue(queue), { set: 'failed', ...range }));
  const [newest] = await read({ count: 1, descending: true });
  if (!newest) return;
  let members: Member[] = [];
  do {
    members = await read({ count: STEP_SIZE, after: members.at(-1), max: newest.score });
    yield members;
  } while (members.length === STEP_SIZE);
}

async function* findByIds(store: RedisStore, queue: string, ids: readonly string[]): AsyncGenerator<Member[]> {
  const find = async (session: Session, id: string): Promise<Member[]> => {
    const backend = session.queue(queue);
    const score = await session.redis.zscore(backend.toKey('failed'), id);
    return score === null ? [] : [{ id, score, name: (await session.redis.hget(backend.toKey(id), 'name')) ?? '' }];
  };
  for (let start = 0; start < ids.length; start += STEP_SIZE) {
    const step = ids.slice(start, start + STEP_SIZE);
    yield (await store.call((session) => Promise.all(step.map((id) => find(session, id))))).flat();
  }
}
