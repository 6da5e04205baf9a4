import type { QueueStats } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import { IN_STATE, isJobId } from './job-rows.js';

export async function cancelJob(db: Database, queue: string, id: string): Promise<boolean> {
  if (!isJobId(id)) return false;
  const deletion = sql`delete from ${db.schema}.jobs where id = ${id} and queue = ${queue} returning 'yes' as value`;
  return Boolean(await db.text(deletion));
}

export async function setPaused(db: Database, queue: string, paused: boolean): Promise<void> {
  await db.text(
    paused
      ? sql`insert into ${db.schema}.queues (name, paused) values (${queue}, true) on conflict (name) do update set paused = true`
      : sql`update ${db.schema}.queues set paused = false where name = ${queue}`,
  );
}

export const pausedQueues = (db: Database): Promise<string[]> =>
  db.json(sql`array(select name from ${db.schema}.queues where paused)`);

/** Exact counts, from one pass over each table and one snapshot. */
export function queueStats(db: Database): Promise<QueueStats[]> {
  return db.rows(sql`
    with unfinished as (
      select queue, count(*) as total,
        count(*) filter (where ${IN_STATE.delayed}) as delayed, count(*) filter (where ${IN_STATE.active}) as active
      from ${db.schema}.jobs group by queue
    ), finished as (
      select queue, sum(jobs) filter (where state = 'completed') as completed, sum(jobs) filter (where state = 'dead') as dead,
        array_agg(name order by name) filter (where state = 'dead') as dead_names
      from (select queue, state, name, count(*) as jobs from ${db.schema}.finished_jobs group by 1, 2, 3) by_name
      group by queue
    ), counted as (
      select *, coalesce(total - delayed - active, 0) as waiting
      from unfinished full join finished using (queue)
      full join (select name as queue, paused from ${db.schema}.queues) known using (queue)
    )
    select queue, coalesce(paused, false) as paused, coalesce(dead_names, '{}') as "deadJobNames",
      json_build_object('waiting', waiting, 'delayed', coalesce(delayed, 0), 'active', coalesce(active, 0),
        'completed', coalesce(completed, 0), 'dead', coalesce(dead, 0)) as counts,
      case when waiting = 0 then 0 else (
        select floor(date_part('epoch', now() - run_at) * 1000) from ${db.schema}.jobs
        where jobs.queue = counted.queue and ${IN_STATE.waiting} order by priority, run_at, id limit 1
      ) end as "oldestWaitMs"
    from counted`);
}
