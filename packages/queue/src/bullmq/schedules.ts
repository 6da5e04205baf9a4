import { randomUUID } from 'node:crypto';
import type { NewJob, ScheduleDefinition, StoredSchedule } from '../driver/records.js';
import { StoreError } from '../driver/store-error.js';
import { pause, retryDelayMs } from '../driver/timing.js';
import { addJob } from './adding.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';

/** How long a process that dies while firing holds up its schedule. It is also the deadline of a firing. */
const LOCK_MS = 2000;

const MAX_LOCK_WAITS = 5;

const SYNC = `
local schedules, ticks = unpack(KEYS)
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for index = 1, #ARGV, 2 do
  local new, old = cjson.decode(ARGV[index + 1]), cjson.decode(redis.call('HGET', schedules, ARGV[index]) or '{}')
  new.since = old.cron == new.cron and old.timezone == new.timezone and old.since or now
  new.declaredAt = now
  redis.call('HSET', schedules, ARGV[index], cjson.encode(new))
end
local stored, rows = redis.call('HGETALL', schedules), {}
for index = 1, #stored, 2 do
  rows[#rows + 1] = { stored[index + 1], redis.call('HGET', ticks, stored[index]) or '' }
end
return { now, rows }`;

const BEGIN_FIRING = `
local ticks, lock = unpack(KEYS)
local schedule, tick, token, lockMs = unpack(ARGV)
if tonumber(redis.call('HGET', ticks, schedule) or -1) >= tonumber(tick) then return 'fired' end
return redis.call('SET', lock, token, 'NX', 'PX', lockMs) and 'locked' or 'busy'`;

const END_FIRING = `
local ticks, lock = unpack(KEYS)
local schedule, tick, token = unpack(ARGV)
if redis.call('GET', lock) == token then redis.call('DEL', lock) end
if tonumber(redis.call('HGET', ticks, schedule) or -1) < tonumber(tick) then redis.call('HSET', ticks, schedule, tick) end`;

const scheduleId = ({ queue, name }: Pick<ScheduleDefinition, 'queue' | 'name'>): string => `${queue}:${name}`;

/** Stamps the declared schedules with Redis's time, and reads them all. */
export async function syncSchedules(
  session: Session,
  declared: readonly ScheduleDefinition[],
): Promise<{ schedules: StoredSchedule[]; now: number }> {
  const args = declared.flatMap(({ queue, name, cron, timezone }) => [
    scheduleId({ queue, name }),
    JSON.stringify({ queue, name, cron, timezone }),
  ]);
  const keys = [session.keys.schedules, session.keys.ticks];
  const [now, rows] = await session.evaluate<[number, [string, string][]]>(SYNC, keys, args);
  const schedules = rows.map(
    ([json, tick]): StoredSchedule => ({ ...JSON.parse(json), lastTick: tick ? Number(tick) : undefined }),
  );
  return { schedules: schedules.sort((one, other) => scheduleId(one).localeCompare(scheduleId(other))), now };
}

/** The job is added before the tick is recorded, so a crash in between repeats the tick and never skips it. */
export async function fireSchedule(store: RedisStore, tick: number, job: NewJob): Promise<void> {
  const schedule = scheduleId(job);
  const keys = [store.keys.ticks, store.keys.scheduleLock(schedule)];
  const args = [schedule, tick, randomUUID(), LOCK_MS];
  const tryToFire = async (session: Session): Promise<boolean> => {
    const state = await session.evaluate<'fired' | 'locked' | 'busy'>(BEGIN_FIRING, keys, args);
    if (state !== 'locked') return state === 'fired';
    await addJob(session, job, Date.now());
    await session.evaluate(END_FIRING, keys, args);
    return true;
  };
  for (let waits = 1; !(await store.call(tryToFire, LOCK_MS)); waits++) {
    if (waits > MAX_LOCK_WAITS)
      throw new StoreError('unreachable', `Another process is firing the schedule of ${job.name}`);
    await pause(retryDelayMs(waits), store.closed);
  }
}
