import type { JobState, StoredJob } from '../driver/records.js';
import { dueScore, toHash, toStoredJob } from './job-layout.js';
import type { Session } from './session.js';

/**
 * Sets `state`, and `score` for a delayed job, or returns if there is no such job. The id comes from a user, and may
 * spell one of the queue's other keys. A job found nowhere else is waiting, which saves searching a long list.
 */
const FIND_JOB = `
local job, jobPrefix, id, dueScore = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])
if redis.call('TYPE', job).ok ~= 'hash' or redis.call('HEXISTS', job, 'timestamp') == 0 then return false end
local state, score = 'waiting', redis.call('ZSCORE', jobPrefix .. 'delayed', id)
if score then
  if tonumber(score) > dueScore then state = 'delayed' end
elseif redis.call('ZSCORE', jobPrefix .. 'completed', id) then state = 'completed'
elseif redis.call('ZSCORE', jobPrefix .. 'failed', id) then state = 'dead'
elseif not redis.call('ZSCORE', jobPrefix .. 'prioritized', id) and redis.call('LPOS', jobPrefix .. 'active', id) then
  state = 'active'
end`;

const READ_JOB = `${FIND_JOB}
return { state, redis.call('HGETALL', job), score or '' }`;

const UNLOCK_IF_UNFINISHED = `${FIND_JOB}
if state == 'completed' or state == 'dead' then return false end
redis.call('DEL', job .. ':lock')
return 1`;

function withJob<Reply>(session: Session, lua: string, queue: string, id: string): Promise<Reply | null> {
  const backend = session.queue(queue);
  return session.evaluate(lua, [backend.toKey(id)], [backend.toKey(''), id, dueScore()]);
}

export async function readJob(session: Session, queue: string, id: string): Promise<StoredJob | undefined> {
  const found = await withJob<[JobState, string[], string]>(session, READ_JOB, queue, id);
  return found ? toStoredJob(queue, id, toHash(found[1]), found[0], found[2]) : undefined;
}

/** BullMQ removes no locked job, so the lock goes first. If a worker fetches the job in between, that lock goes too. */
export async function cancelJob(session: Session, queue: string, id: string): Promise<boolean> {
  while (await withJob(session, UNLOCK_IF_UNFINISHED, queue, id)) {
    if (await session.queue(queue).remove(id, false)) return true;
  }
  return false;
}
