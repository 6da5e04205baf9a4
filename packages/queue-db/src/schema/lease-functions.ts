import { PINNED_PLANS } from './shared-functions.js';

/** Functions that act on claimed jobs. Each matches a job by its id and its lease, so a lost lease changes nothing. */
export const leaseFunctions = (schema: string): string => `
-- Returns the positions, from 1, of the leases that still hold. It skips locked rows rather than waiting, so it cannot
-- deadlock with a batch being settled; the next renewal extends them.
create function ${schema}.renew_leases(ids uuid[], leases bigint[], lease_ms integer)
returns text language plpgsql ${PINNED_PLANS} set lock_timeout = '3s' as $$
begin
  update ${schema}.jobs set lease_until = clock_timestamp() + lease_ms * interval '1 millisecond'
  where id = any(array(
    select job.id from unnest(ids, leases) as held(id, lease)
    join ${schema}.jobs job on job.id = held.id and job.lease = held.lease
    for update of job skip locked
  ));
  return to_json(array(
    select held.position from unnest(ids, leases) with ordinality as held(id, lease, position)
    join ${schema}.jobs job on job.id = held.id and job.lease = held.lease
  ));
end $$;

-- deletions: a line per lease, with the lease and then the ids of jobs that completed and are not kept.
-- comebacks: jobs that go back in line. endings: jobs that are kept, as completed or dead.
-- The result holds the announcements, the deletions whose lease was lost, and the positions of the others that held.
create function ${schema}.settle_jobs(deletions text, comebacks json, endings json, sender text)
returns text language plpgsql ${PINNED_PLANS} set lock_timeout = '3s' as $$
declare
  moment timestamptz := clock_timestamp();
  line text;
  token bigint;
  ids uuid[];
  deleted uuid[];
  lost text[] := '{}';
  returned integer[];
  ended integer[];
  announcements text[];
begin
  foreach line in array string_to_array(deletions, E'\\n') loop
    token := split_part(line, E'\\x1f', 1)::bigint;
    ids := split_part(line, E'\\x1f', 2)::uuid[];
    with gone as (delete from ${schema}.jobs where id = any(ids) and lease = token returning id)
    select array_agg(id) into deleted from gone;
    if deleted is null or cardinality(deleted) < cardinality(ids) then
      lost := lost || array(select token || ':' || id from (select unnest(ids) except select unnest(deleted)) missing(id));
    end if;
  end loop;

  if comebacks is not null then
    with back as (
      update ${schema}.jobs job set
        lease = null, lease_until = null, forwarding = false, final_run = false,
        run_at = coalesce(moment + given.delay_ms * interval '1 millisecond', job.run_at),
        attempts_made = given.attempts_made,
        error_message = coalesce(given.error_message, job.error_message),
        error_stack = case when given.error_message is null then job.error_stack else given.error_stack end
      from json_to_recordset(comebacks) as given(
        position integer, id uuid, lease bigint, attempts_made integer, delay_ms bigint, error_message text, error_stack text
      )
      where job.id = given.id and job.lease = given.lease
      returning given.position, job.queue, job.priority, job.run_at
    )
    select array(select back.position from back),
      array(select ${schema}.announce(sender, queue, priority, min(run_at), moment) from back group by queue, priority)
    into returned, announcements;
  end if;

  if endings is not null then
    with gone as (
      delete from ${schema}.jobs job
      using json_to_recordset(endings) as given(
        position integer, id uuid, lease bigint, attempts_made integer, state text, result text,
        error_message text, error_stack text
      )
      where job.id = given.id and job.lease = given.lease
      returning given.position, job.id, job.run_at, job.created_at, given.attempts_made, job.max_attempts, job.priority,
        given.state, job.queue, job.name, job.payload, job.notes, job.backoff, job.progress, given.result,
        coalesce(given.error_message, job.error_message) as error_message,
        case when given.error_message is null then job.error_stack else given.error_stack end as error_stack
    ), kept as (
      insert into ${schema}.finished_jobs (id, run_at, created_at, finished_at, attempts_made, max_attempts, priority,
        state, queue, name, payload, notes, backoff, progress, result, error_message, error_stack)
      select id, run_at, created_at, moment, attempts_made, max_attempts, priority,
        state, queue, name, payload, notes, backoff, progress, result, error_message, error_stack
      from gone
      -- A write of unknown outcome can store a job again after it has finished.
      on conflict (id) do update set state = excluded.state, finished_at = excluded.finished_at,
        attempts_made = excluded.attempts_made, result = excluded.result,
        error_message = excluded.error_message, error_stack = excluded.error_stack
    )
    select array(select gone.position from gone) into ended;
  end if;

  return json_build_array(coalesce(announcements, '{}'), lost, coalesce(returned || ended, '{}'));
end $$;`;
