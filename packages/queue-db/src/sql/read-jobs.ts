import { InvalidOptionError, type PageRequest, type QueueDriver, type StoredJob } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import type { Statement } from '../connection/statement.js';
import { IN_STATE, isJobId, type JobRow, selectFinished, selectUnfinished, toStoredJob } from './job-rows.js';

export async function getJob(db: Database, queue: string, id: string): Promise<StoredJob | undefined> {
  if (!isJobId(id)) return undefined;
  // One statement, so that a job moving between the two tables is seen in one of them.
  const from = (selection: Statement): Statement =>
    sql`(select json_strip_nulls(to_json(found)) from (${selection} where id = ${id} and queue = ${queue}) found)`;
  const row = await db.json<JobRow | null>(sql`coalesce(${from(selectUnfinished(db))}, ${from(selectFinished(db))})`);
  return row ? toStoredJob(row) : undefined;
}

/** Pages by key rather than by offset, so a deep page costs the same as the first and no job is shown twice. */
export async function listJobs(
  db: Database,
  queue: string,
  { state, limit, cursor }: PageRequest,
): ReturnType<QueueDriver['listJobs']> {
  const after = cursor === undefined ? undefined : parseCursor(db, cursor);
  const selection =
    state === 'completed' || state === 'dead'
      ? sql`${selectFinished(db)} where queue = ${queue} and state = ${state}
          ${after ? sql`and (finished_at, id) < (${after.time}, ${after.id})` : sql``}
          order by finished_at desc, id desc`
      : sql`${selectUnfinished(db)} where queue = ${queue} and ${IN_STATE[state]}
          ${after ? sql`and (priority, run_at, id) > (${after.priority}, ${after.time}, ${after.id})` : sql``}
          order by priority, run_at, id`;
  const rows = await db.rows<JobRow>(sql`${selection} limit ${limit + 1}`);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    jobs: rows.slice(0, limit).map(toStoredJob),
    cursor: last && `${last.priority}_${last.finished_us ?? last.run_us}_${last.id}`,
  };
}

function parseCursor(db: Database, cursor: string): { priority: number; time: Statement; id: string } {
  const [, priority, micros, id = ''] = /^(-?\d{1,3})_(\d{1,16})_(.*)$/.exec(cursor) ?? [];
  if (!isJobId(id)) throw new InvalidOptionError('listJobs: cursor must come from the page before');
  return { priority: Number(priority), time: sql`${db.schema}.from_micros(${micros})`, id };
}
