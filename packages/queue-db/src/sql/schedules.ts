import type { NewJob, QueueDriver, ScheduleDefinition } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { LaneWatcher } from '../claiming/lane-watcher.js';
import type { Database } from '../connection/database.js';
import { JobBatch } from './job-batch.js';

export async function syncSchedules(
  db: Database,
  declared: readonly ScheduleDefinition[],
): ReturnType<QueueDriver['syncSchedules']> {
  const { schema } = db;
  if (declared.length > 0) {
    await db.text(sql`
      insert into ${schema}.schedules as known (queue, name, cron, timezone, since, declared_at)
      select *, now(), now()
      from json_to_recordset(${JSON.stringify(declared)}::text::json) as given(queue text, name text, cron text, timezone text)
      order by queue, name
      on conflict (queue, name) do update set cron = excluded.cron, timezone = excluded.timezone, declared_at = now(),
        since = case when (known.cron, known.timezone) = (excluded.cron, excluded.timezone) then known.since else now() end`);
  }
  return db.json(sql`
    select json_build_object('now', ${schema}.micros(now()) / 1000, 'schedules', coalesce(json_strip_nulls(json_agg(found)), '[]'))
    from (
      select queue, name, cron, timezone, ${schema}.micros(since) / 1000 as since,
        ${schema}.micros(declared_at) / 1000 as "declaredAt", ${schema}.micros(last_tick) / 1000 as "lastTick"
      from ${schema}.schedules
    ) found`);
}

/** The tick and its job commit together, so a tick makes exactly one job whatever crashes. */
export async function fireSchedule(db: Database, lanes: LaneWatcher, tick: number, job: NewJob): Promise<void> {
  const time = sql`${db.schema}.from_micros(${tick * 1000})`;
  const reply = await db.text(sql`
    with won as (
      update ${db.schema}.schedules set last_tick = ${time}
      where queue = ${job.queue} and name = ${job.name} and (last_tick is null or last_tick < ${time})
      returning 1
    )
    select ${new JobBatch([job]).call(db, { sender: lanes.sender })} as value from won`);
  if (reply) lanes.heed([reply]);
}
