import type { Backend } from './backend.js';
import type { Session } from './session.js';

/** A place in a sorted set. It stays meaningful after the job that was there has gone. */
export interface Position {
  readonly score: string;
  readonly id: string;
}

export interface Member extends Position {
  readonly name: string;
}

export interface SetRange {
  readonly set: string;
  readonly count: number;
  /** Read from the highest score down. */
  readonly descending?: boolean;
  /** Read only what comes after this place, in the direction of reading. */
  readonly after?: Position | undefined;
  /** Bounds on the score, in Redis's notation. */
  readonly min?: string | number;
  readonly max?: string | number;
}

/** Works by rank, and bisects among equal scores, so a page costs the same however deep it is. */
const READ_RANGE = `
local set = KEYS[1]
local jobPrefix, count, descending, min, max, score, id = unpack(ARGV)
local stop = redis.call('ZCOUNT', set, '-inf', max)
local start = redis.call('ZCARD', set) - redis.call('ZCOUNT', set, min, '+inf')
if score then
  local low, high = redis.call('ZCOUNT', set, '-inf', '(' .. score), redis.call('ZCOUNT', set, '-inf', score)
  while low < high do
    local middle = math.floor((low + high) / 2)
    local member = redis.call('ZRANGE', set, middle, middle)[1]
    if member < id or (member == id and descending == '0') then low = middle + 1 else high = middle end
  end
  if descending == '1' then stop = math.min(stop, low) else start = math.max(start, low) end
end
if descending == '1' then start = math.max(start, stop - count) else stop = math.min(stop, start + count) end
if start >= stop then return {} end
local flat, members = redis.call('ZRANGE', set, start, stop - 1, 'WITHSCORES'), {}
for index = 1, #flat, 2 do
  members[#members + 1] = { flat[index], flat[index + 1], redis.call('HGET', jobPrefix .. flat[index], 'name') or '' }
end
return members`;

/** Reads part of one of a queue's sorted sets. Fewer than `count` members means the range has ended. */
export async function readRange(session: Session, backend: Backend, range: SetRange): Promise<Member[]> {
  const { set, count, descending = false, after, min = '-inf', max = '+inf' } = range;
  const args = [backend.toKey(''), count, Number(descending), min, max, ...(after ? [after.score, after.id] : [])];
  const rows = await session.evaluate<[string, string, string][]>(READ_RANGE, [backend.toKey(set)], args);
  const members = rows.map(([id, score, name]) => ({ id, score, name }));
  return descending ? members.reverse() : members;
}
