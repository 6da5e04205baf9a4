import { type DeadSelector, MAX_BATCH_BYTES } from '../driver/contract.js';
import type { DeadLetter } from '../driver/records.js';
import { type DeadOutcome, type ListedLetter, readRecord, writeRecord } from './dead-letter-record.js';
import { EVEN_IF_FULL } from './full-redis.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';

const FIRST_READ = 8;
const MAX_READ = 500;

/** Records are only roughly in order of time, and fluo's own queue stamps one after its job has failed. */
const ORDER_SLACK_MS = 1000;

const APPEND_IF_HELD = `${EVEN_IF_FULL}
local lock, list, deadNames = unpack(KEYS)
local token, record, name, firstKept = unpack(ARGV)
if redis.call('GET', lock) ~= token then return 0 end
redis.call('RPUSH', list, record)
redis.call('LTRIM', list, firstKept, -1)
redis.call('SADD', deadNames, name)
return 1`;

/** Appends the record of a job that is about to be failed. Returns false, and writes nothing, if its lease is lost. */
export async function appendDeadLetter(session: Session, outcome: DeadOutcome, maxEntries: number): Promise<boolean> {
  const { id, queue, name, lease } = outcome.job;
  const keys = [session.queue(queue).lockKey(id), session.keys.deadLetters(name), session.keys.deadNames(queue)];
  const firstKept = Number.isFinite(maxEntries) ? -maxEntries : 0;
  return (await session.evaluate(APPEND_IF_HELD, keys, [lease, writeRecord(outcome), name, firstKept])) === 1;
}

/** Reads from the newest record back, leaving out repeats and our records of jobs that are no longer dead. */
export async function readDeadLetters(
  store: RedisStore,
  { name, queue }: Omit<DeadSelector, 'ids'>,
  limit: number,
): Promise<{ letters: DeadLetter[]; malformed: number }> {
  const letters: DeadLetter[] = [];
  const shown = new Set<string>();
  let malformed = 0;
  for (let offset = 0, count = FIRST_READ; ; ) {
    const entries = await readEntries(store, name, -offset - count, -offset - 1);
    for (const { record, isDead } of entries.toReversed()) {
      if (letters.length + malformed === limit) break;
      if (!record) malformed++;
      else if ((queue ?? record.queue) === record.queue && !shown.has(`${record.queue}:${record.id}`)) {
        const { isOurs, ...letter } = record;
        if (isOurs) shown.add(`${record.queue}:${record.id}`);
        if (isDead || !isOurs) letters.push(letter);
      }
    }
    if (entries.length < count || letters.length + malformed === limit) return { letters, malformed };
    offset += count;
    count = nextReadSize(entries);
  }
}

/**
 * Deletes the records, up to about the time `until`, of jobs that have been deleted or replayed since. A record by
 * fluo's own queue may be all that is left of its job, so it goes only if `wasRemoved` says so.
 */
export async function sweepDeadLetters(
  store: RedisStore,
  name: string,
  until: number,
  wasRemoved: (letter: DeadLetter) => boolean,
): Promise<void> {
  const removeIfStale = async (session: Session, { text, record, isDead }: Entry): Promise<number> => {
    if (!record || !(record.isOurs || wasRemoved(record))) return 0;
    // A record of the job's latest run stays even if the job is not dead, since it is written just before that.
    const startedAt = await session.redis.hget(session.queue(record.queue).toKey(record.id), 'processedOn');
    const isStale = startedAt === null ? !isDead : Number(startedAt) > record.failedAt;
    return isStale ? session.redis.lrem(store.keys.deadLetters(name), 1, text) : 0;
  };
  for (let offset = 0, count = FIRST_READ; ; ) {
    const entries = await readEntries(store, name, offset, offset + count - 1);
    const removals = await store.call((session) => Promise.all(entries.map((entry) => removeIfStale(session, entry))));
    if (entries.length < count || (entries.at(-1)?.record?.failedAt ?? 0) > until + ORDER_SLACK_MS) return;
    offset += removals.filter((removed) => removed === 0).length;
    count = nextReadSize(entries);
  }
}

interface Entry {
  readonly text: string;
  readonly record: ListedLetter | undefined;
  readonly isDead: boolean;
}

function readEntries(store: RedisStore, name: string, start: number, end: number): Promise<Entry[]> {
  return store.call(async (session) => {
    const readEntry = async (text: string): Promise<Entry> => {
      const record = readRecord(text);
      const score = record && (await session.redis.zscore(session.queue(record.queue).toKey('failed'), record.id));
      return { text, record, isDead: typeof score === 'string' };
    };
    return Promise.all((await session.redis.lrange(store.keys.deadLetters(name), start, end)).map(readEntry));
  });
}

/** Records hold whole payloads, so reads grow only while they stay within a batch. */
function nextReadSize(entries: readonly Entry[]): number {
  const bytes = entries.reduce((sum, { text }) => sum + text.length, 1);
  return Math.min(Math.ceil((MAX_BATCH_BYTES * entries.length) / bytes), entries.length * 4, MAX_READ);
}
