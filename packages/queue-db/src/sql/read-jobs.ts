import {
  InvalidOptionError,
  MAX_PAGE_BYTES,
  type PageRequest,
  type QueueDriver,
  type StoredJob,
} from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import type { Statement } from '../connection/statement.js';
import {
  BYTES_BEFORE,
  IN_STATE,
  isJobId,
  type JobRow,
  selectFinished,
  selectUnfinished,
  toStoredJob,
} from './job-rows.js';

type Page = Awaited<ReturnType<QueueDriver['listJobs']>>;

export async function getJob(db: Database, queue: string, id: string): Promise<StoredJob | undefined> {
  if (!isJobId(id)) return undefined;
  // One statement, so that a job moving between the two tables is seen in one of them.
  const from = (selection: Statement): Statement =>
    sql`(select json_strip_nulls(to_json(found)) from (${selection} where id = ${id} and queue = ${queue}) found)`;
  const row = await db.json<JobRow | null>(sql`coalesce(${from(selectUnfinished(db))}, ${from(selectFinished(db))})`);
  return row ? toStoredJob(row) : undefined;
}

/** Pages by key rather than by offset, so a deep page costs the same as the first and no job is shown twice. */
export function listJobs(db: Database, queue: string, { state, limit, cursor }: PageRequest): Promise<Page> {
  if (state === 'completed' || state === 'dead') {
    return listFinished(db, sql`queue = ${queue} and state = ${state}`, limit, cursor);
  }
  const after = cursor === undefined ? undefined : parseCursor(db, cursor);
  const selection = sql`${selectUnfinished(db)} where queue = ${queue} and ${IN_STATE[state]}
    ${after ? sql`and (priority, run_at, id) > (${after.priority}, ${after.time}, ${after.id})` : sql``}
    order by priority, run_at, id`;
  return readPage(db, selection, limit);
}

/** The finished jobs that meet `condition`, newest first. */
export function listFinished(db: Database, condition: Statement, limit: number, cursor?: string): Promise<Page> {
  const after = cursor === undefined ? undefined : parseCursor(db, cursor);
  const selection = sql`${selectFinished(db)} where ${condition}
    ${after ? sql`and (finished_at, id) < (${after.time}, ${after.id})` : sql``}
    order by finished_at desc, id desc`;
  return readPage(db, selection, limit);
}

/**
 * It looks at one row more than it may show, to learn whether another page follows. A limit that the planner cannot see
 * makes it walk the index, where stale statistics would have it sort every match.
 */
async function readPage(db: Database, selection: Statement, limit: number): Promise<Page> {
  const rows = await db.rows<JobRow & { seen: number }>(sql`
    select * from (
      select *, count(*) over () as seen, ${BYTES_BEFORE} from (${selection} limit (select ${limit + 1}::integer)) candidate
    ) sized where bytes_before < ${MAX_PAGE_BYTES} limit ${limit}`);
  const last = rows.at(-1);
  return {
    jobs: rows.map(toStoredJob),
    cursor:
      last && last.seen > rows.length ? `${last.priority}_${last.finished_us ?? last.run_us}_${last.id}` : undefined,
  };
}

function parseCursor(db: Database, cursor: string): { priority: number; time: Statement; id: string } {
  const [, priority, micros, id = ''] = /^(-?\d{1,3})_(\d{1,16})_(.*)$/.exec(cursor) ?? [];
  if (!isJobId(id)) throw new InvalidOptionError('listJobs: cursor must come from the page before');
  return { priority: Number(priority), time: sql`${db.schema}.from_micros(${micros})`, id };
}
