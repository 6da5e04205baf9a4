import { MAX_PAGE_BYTES, type PageRequest } from '../driver/contract.js';
import type { JobState, StoredJob } from '../driver/records.js';
import { InvalidOptionError } from '../jobs/errors.js';
import type { Backend } from './backend.js';
import { dueScore, readObject } from './job-layout.js';
import { readJob } from './lookup.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';
import { type Position, readRange, type SetRange } from './sorted-sets.js';

/** Reads up to `count` places of one of the structures that hold a state's jobs. */
type Section = (session: Session, backend: Backend, count: number, after: Position | undefined) => Promise<Position[]>;

/** Where a page ended. */
interface Cursor extends Position {
  readonly state: JobState;
  readonly section: number;
}

/**
 * A list is read from its tail, where workers take from. The cursor's job has moved closer to the tail if any were
 * taken; if it has gone itself, so have those before it.
 */
const READ_LIST = `
local list, count, start, id = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
if start > 0 and redis.call('LINDEX', list, -start) ~= id then
  local index = redis.call('LPOS', list, id, 'RANK', -1)
  start = index and redis.call('LLEN', list) - index or 0
end
return { start, redis.call('LRANGE', list, -start - count, -start - 1) }`;

const list =
  (name: string): Section =>
  async (session, backend, count, after) => {
    const args = [count, after?.score ?? 0, after?.id ?? ''];
    const [start, ids] = await session.evaluate<[number, string[]]>(READ_LIST, [backend.toKey(name)], args);
    return ids.reverse().map((id, index) => ({ id, score: String(start + index + 1) }));
  };

const sortedSet =
  (range: () => Omit<SetRange, 'count'>): Section =>
  (session, backend, count, after) =>
    readRange(session, backend, { ...range(), count, after });

/** Jobs leave the active list in any order, so it is paged by id. It is no longer than the workers' slots. */
const activeList: Section = async (session, backend, count, after) => {
  const ids = await session.redis.lrange(backend.toKey('active'), 0, -1);
  const rest = ids.filter((id) => id > (after?.id ?? '')).sort();
  return rest.slice(0, count).map((id) => ({ id, score: '0' }));
};

const SECTIONS: Readonly<Record<JobState, readonly Section[]>> = {
  // BullMQ 5 renames the wait list while its queue is paused.
  waiting: [
    list('wait'),
    list('paused'),
    sortedSet(() => ({ set: 'prioritized' })),
    sortedSet(() => ({ set: 'delayed', max: dueScore() })),
  ],
  delayed: [sortedSet(() => ({ set: 'delayed', min: `(${dueScore()}` }))],
  active: [activeList],
  completed: [sortedSet(() => ({ set: 'completed', descending: true }))],
  dead: [sortedSet(() => ({ set: 'failed', descending: true }))],
};

/** @throws InvalidOptionError for a cursor that no page of this state gave. */
export async function listJobs(
  store: RedisStore,
  queue: string,
  { state, limit, cursor }: PageRequest,
): Promise<{ jobs: StoredJob[]; cursor?: string | undefined }> {
  const from = cursor === undefined ? undefined : readCursor(cursor, state);
  return store.call(async (session) => {
    const backend = session.queue(queue);
    // This puts due jobs where their priority belongs. A Redis that takes no writes lists them last instead.
    if (state === 'waiting' && !from) await backend.promoteDueJobs().catch(() => undefined);

    // One more than the page shows whether another page follows.
    const places: Cursor[] = [];
    for (const [section, read] of SECTIONS[state].entries()) {
      if (section < (from?.section ?? 0) || places.length > limit) continue;
      const found = await read(
        session,
        backend,
        limit + 1 - places.length,
        section === from?.section ? from : undefined,
      );
      for (const { id, score } of found) places.push({ state, section, score, id });
    }
    const shown = await withinPageSize(session, backend, places.slice(0, limit));
    const jobs = await Promise.all(shown.map(({ id }) => readJob(session, queue, id)));
    return {
      jobs: jobs.filter((job): job is StoredJob => job?.state === state),
      cursor:
        places.length > shown.length ? Buffer.from(JSON.stringify(shown.at(-1))).toString('base64url') : undefined,
    };
  });
}

async function withinPageSize(session: Session, backend: Backend, places: Cursor[]): Promise<Cursor[]> {
  const sizes = await Promise.all(places.map(({ id }) => session.redis.hstrlen(backend.toKey(id), 'data')));
  let count = 0;
  for (let bytes = 0; count < sizes.length && bytes < MAX_PAGE_BYTES; count++) bytes += sizes[count] as number;
  return places.slice(0, count);
}

function readCursor(text: string, state: JobState): Cursor {
  const cursor = readObject<Cursor>(Buffer.from(text, 'base64url').toString());
  const { section, score, id } = cursor;
  const isPlace =
    typeof id === 'string' && typeof score === 'string' && /^\d[\d.e+]*$/.test(score) && Number(score) >= 0;
  if (cursor.state === state && typeof section === 'number' && SECTIONS[state][section] && isPlace)
    return cursor as Cursor;
  throw new InvalidOptionError(`listJobs: cursor must come from an earlier page of ${state} jobs`);
}
