import {
  type DeadLetter,
  type DeadSelector,
  inBatches,
  MAX_PAGE_BYTES,
  type RetentionRule,
  type StoredJob,
} from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import type { Statement } from '../connection/statement.js';
import { BYTES_BEFORE, isJobId } from './job-rows.js';
import { listFinished } from './read-jobs.js';

/** The most rows that one replay, discard or prune statement touches. */
const STEP_ROWS = 5000;

const isDead = ({ name, queue }: DeadSelector): Statement =>
  sql`name = ${name} and state = 'dead' ${queue === undefined ? sql`` : sql`and queue = ${queue}`}`;

/** The ids of one step, bounded in rows and bytes. `candidates` selects and locks `id` and `payload`. */
const oneStep = (candidates: Statement): Statement => sql`array(
  select id from (select id, ${BYTES_BEFORE} from (${candidates}) candidate) sized
  where bytes_before < ${MAX_PAGE_BYTES})`;

export async function readDeadLetters(db: Database, selector: DeadSelector, limit: number): Promise<DeadLetter[]> {
  const letters: DeadLetter[] = [];
  let cursor: string | undefined;
  do {
    const page = await listFinished(db, isDead(selector), limit - letters.length, cursor);
    for (const job of page.jobs)
      letters.push({ ...job, failure: job.failure ?? { message: '' }, failedAt: job.finishedAt as number });
    cursor = page.cursor;
  } while (cursor && letters.length < limit);
  return letters;
}

/** Deletes the selected dead jobs step by step; with `replay`, each step puts them back in line as it does. */
export async function removeDead(
  db: Database,
  selector: DeadSelector,
  replay: { afterStep(): Promise<void> } | undefined,
): Promise<number> {
  const { schema } = db;
  const putBack = sql`, back as (
    insert into ${schema}.jobs (id, queue, name, payload, notes, priority, max_attempts, backoff, created_at, run_at)
    select id, queue, name, payload, notes, priority, max_attempts, backoff, created_at, now() from gone
    on conflict do nothing)`;
  // Jobs that die from now on are not included, or replaying a job that fails at once would never end.
  const until = await db.json<number>(sql`${schema}.micros(now())`);
  let total = 0;
  for (const chosen of idFilters(selector.ids)) {
    // Each step starts where the last ended, rather than stepping over everything that has been deleted.
    for (let from: number | null = 0; from !== null; ) {
      const step: [count: number, lastTime: number | null] = JSON.parse(
        await db.text(sql`
          with gone as (
            delete from ${schema}.finished_jobs where id = any(${oneStep(sql`
              select id, payload from ${schema}.finished_jobs
              where ${isDead(selector)} ${chosen}
                and finished_at between ${schema}.from_micros(${from}) and ${schema}.from_micros(${until})
              order by finished_at, id limit ${STEP_ROWS} for update skip locked`)})
            returning *
          ) ${replay ? putBack : sql``}
          select json_build_array(count(*), ${schema}.micros(max(finished_at)))::text as value from gone`),
      );
      total += step[0];
      from = step[1];
      if (step[0] > 0) await replay?.afterStep();
    }
  }
  return total;
}

function* idFilters(ids: readonly string[] | undefined): Generator<Statement> {
  if (!ids) yield sql``;
  const valid = ids?.filter(isJobId) ?? [];
  for (let start = 0; start < valid.length; start += STEP_ROWS) {
    yield sql`and id = any(${valid.slice(start, start + STEP_ROWS)}::uuid[])`;
  }
}

export async function pruneFinished(db: Database, rules: readonly RetentionRule[]): Promise<boolean> {
  const deleted = await db.text(sql`
    with gone as (
      delete from ${db.schema}.finished_jobs where id = any(${oneStep(sql`
        select expired.* from json_to_recordset(${JSON.stringify(rules)}::text::json)
          as rule(queue text, name text, state text, "keepMs" float8),
        lateral (
          select id, payload from ${db.schema}.finished_jobs job
          where job.name = rule.name and job.state = rule.state and job.queue = rule.queue
            and finished_at < now() - rule."keepMs" * interval '1 millisecond'
          order by finished_at limit ${STEP_ROWS} for update skip locked
        ) expired limit ${STEP_ROWS}`)})
      returning octet_length(payload) as size
    )
    select (count(*) = ${STEP_ROWS} or sum(size) >= ${MAX_PAGE_BYTES})::text as value from gone`);
  return deleted === 'true';
}

export async function addDeadJobs(db: Database, jobs: readonly StoredJob[]): Promise<void> {
  for (const batch of inBatches(jobs)) {
    const rows = batch.map(({ failure, backoff, ...job }) => ({
      ...job,
      ...failure,
      backoff: JSON.stringify(backoff),
    }));
    await db.text(sql`
      insert into ${db.schema}.finished_jobs (id, queue, name, payload, notes, priority, attempts_made, max_attempts,
        backoff, progress, error_message, error_stack, state, created_at, run_at, finished_at)
      select id, queue, name, payload, notes, priority, "attemptsMade", "maxAttempts", backoff, progress, message, stack,
        'dead', to_timestamp("createdAt" / 1000), to_timestamp("runAt" / 1000), least(to_timestamp("finishedAt" / 1000), now())
      from json_to_recordset(${JSON.stringify(rows)}::text::json) as job(
        id uuid, queue text, name text, payload text, notes text, priority smallint, "attemptsMade" integer,
        "maxAttempts" integer, backoff text, progress text, message text, stack text,
        "createdAt" float8, "runAt" float8, "finishedAt" float8)
      on conflict do nothing`);
  }
}
