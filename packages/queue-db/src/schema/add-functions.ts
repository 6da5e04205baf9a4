import { PINNED_PLANS } from './shared-functions.js';

const insert = (schema: string, ownFields: string): string => `insert into ${schema}.jobs
      (id, payload, notes, queue, name, priority, max_attempts, attempts_made, backoff, key, run_at, created_at)
    select ${ownFields},
      job_queue, job_name, job_priority, job_max_attempts, job_attempts_made, job_backoff, job_key, due, moment`;

const ONE_JOB = 'ids::uuid, payloads, all_notes';
const EACH_JOB = `unnest(string_to_array(ids, ',')::uuid[]),
      unnest(string_to_array(payloads, E'\\n')), unnest(string_to_array(all_notes, E'\\n', ''))`;

/** A group holds jobs that differ only in id, payload and notes. A keyed job is a group of its own. */
export const addFunctions = (schema: string): string => `
-- Returns the group's announcement, followed for a keyed job by the id under which it is stored. Most enqueues call
-- nothing else, so every step here is felt. A keyed job comes through add_jobs, whose settings pin its plans.
create function ${schema}.add_group(
  job_queue text, job_name text, job_priority smallint, job_max_attempts integer, job_attempts_made integer,
  job_backoff text, delay_ms bigint, run_at_us bigint, job_key text, ids text, payloads text, all_notes text,
  sender text, ids_may_exist boolean
) returns text language plpgsql set plan_cache_mode = force_generic_plan as $$
declare
  moment timestamptz := statement_timestamp();
  due timestamptz := greatest(moment, moment + delay_ms * interval '1 millisecond', ${schema}.from_micros(run_at_us));
  holder uuid;
begin
  if job_key is null and not ids_may_exist and octet_length(ids) = 36 then
    ${insert(schema, ONE_JOB)};
  elsif job_key is null and not ids_may_exist then
    -- Guarding against a repeated id costs a third of the speed, so the caller asks for it only after a collision.
    ${insert(schema, EACH_JOB)};
  elsif job_key is null then
    ${insert(schema, EACH_JOB)} on conflict do nothing;
  else
    loop
      select id into holder from ${schema}.jobs where id = ids::uuid;
      exit when found;
      if job_key like 'd%' then
        delete from ${schema}.jobs where queue = job_queue and key = job_key and run_at > clock_timestamp();
        update ${schema}.jobs set key = null where queue = job_queue and key = job_key and run_at <= clock_timestamp();
      else
        select id into holder from ${schema}.jobs where queue = job_queue and key = job_key;
        exit when found;
      end if;
      -- Another transaction may take the key first. Its job is then the one to return or replace.
      ${insert(schema, ONE_JOB)} on conflict do nothing returning id into holder;
      exit when found;
    end loop;
  end if;
  return concat_ws(':', ${schema}.announce(sender, job_queue, job_priority, due, moment), holder);
end $$;

-- Each record of the batch holds the fields of one group. Returns a line for each.
create function ${schema}.add_jobs(batch text, sender text, ids_may_exist boolean, key_wait text)
returns text language plpgsql ${PINNED_PLANS} as $$
declare
  usual_wait text := current_setting('lock_timeout');
  job_group text;
  field text[];
  lines text[] := '{}';
begin
  perform set_config('lock_timeout', coalesce(key_wait, usual_wait), true);
  foreach job_group in array string_to_array(batch, E'\\x1e') loop
    field := string_to_array(job_group, E'\\x1f', '');
    lines := lines || ${schema}.add_group(
      field[1], field[2], field[3]::smallint, field[4]::integer, field[5]::integer, field[6], field[7]::bigint,
      field[8]::bigint, field[9], field[10], field[11], field[12], sender, ids_may_exist);
  end loop;
  -- The commit takes a lock too, for the announcements, and must not be hurried.
  perform set_config('lock_timeout', usual_wait, true);
  return array_to_string(lines, E'\\n');
end $$;`;
