import type { QueueStats } from '../driver/records.js';
import { DUE_AT_FIELD, dueScore, dueTimeOf, dueTimeOfScore, toHash } from './job-layout.js';
import type { Session } from './session.js';

/** The oldest dead job's name covers jobs that died before this driver kept the set of names. */
const READ_QUEUE = `
local deadNames, prefix, dueScore = KEYS[1], ARGV[1], ARGV[2]
local function call(command, key, ...) return redis.call(command, prefix .. key, ...) end
local due = call('ZCOUNT', 'delayed', '-inf', dueScore)
local counts = {
  call('LLEN', 'wait') + call('LLEN', 'paused') + call('ZCARD', 'prioritized') + due,
  call('ZCARD', 'delayed') - due, call('LLEN', 'active'), call('ZCARD', 'completed'), call('ZCARD', 'failed'),
}
local next = call('LINDEX', 'wait', -1) or call('LINDEX', 'paused', -1) or call('ZRANGE', 'prioritized', 0, 0)[1]
local nextFields = {}
for _, field in ipairs(next and { 'timestamp', 'opts', '${DUE_AT_FIELD}' } or {}) do
  local value = call('HGET', next, field)
  if value then table.insert(nextFields, field); table.insert(nextFields, value) end
end
local oldestDead, names = call('ZRANGE', 'failed', 0, 0)[1], {}
if oldestDead then
  names = redis.call('SMEMBERS', deadNames)
  names[#names + 1] = call('HGET', oldestDead, 'name') or nil
end
local dueHead = due > 0 and call('ZRANGE', 'delayed', 0, 0, 'WITHSCORES')[2] or ''
return { counts, nextFields, dueHead, call('HEXISTS', 'meta', 'paused'), names }`;

type Reply = [
  counts: [number, number, number, number, number],
  nextFields: string[],
  firstDueScore: string,
  paused: number,
  deadNames: string[],
];

/** The figures of every known queue, by name. Each costs the same however many jobs it holds. */
export async function readStats(session: Session): Promise<QueueStats[]> {
  const queues = await session.redis.smembers(session.keys.queues);
  return Promise.all(queues.sort().map((queue) => readQueue(session, queue)));
}

async function readQueue(session: Session, queue: string): Promise<QueueStats> {
  const args = [session.queue(queue).toKey(''), dueScore()];
  const reply = await session.evaluate<Reply>(READ_QUEUE, [session.keys.deadNames(queue)], args);
  const [[waiting, delayed, active, completed, dead], nextFields, firstDueScore, paused, deadNames] = reply;
  const dueAt = nextFields.length > 0 ? dueTimeOf(toHash(nextFields)) : firstDueScore && dueTimeOfScore(firstDueScore);
  return {
    queue,
    counts: { waiting, delayed, active, completed, dead },
    oldestWaitMs: dueAt ? Math.max(Date.now() - dueAt, 0) : 0,
    paused: paused === 1,
    deadJobNames: [...new Set(deadNames)].sort(),
  };
}
