import { PINNED_PLANS } from './shared-functions.js';

const insertGroup = (schema: string): string => `insert into ${schema}.jobs
      (id, payload, notes, queue, name, priority, max_attempts, attempts_made, backoff, key, run_at, created_at)
    select unnest(string_to_array(field[10], ',')::uuid[]),
      unnest(string_to_array(field[11], E'\\n')), unnest(string_to_array(field[12], E'\\n', '')),
      field[1], field[2], field[3]::smallint, field[4]::integer, field[5]::integer, field[6], field[9], due, moment`;

/**
 * A group holds jobs that differ only in id, payload and notes; a keyed job is a group of its own. Its fields are: queue,
 * name, priority, max attempts, attempts made, backoff, delay, due time, key, ids, payloads, notes.
 */
export const addFunctions = (schema: string): string => `
-- Returns the group's announcement, followed for a keyed job by the id under which it is stored. Most enqueues call
-- nothing else, so every step here is felt. A keyed job comes through add_jobs, whose settings pin its plans.
create function ${schema}.add_group(job_group text, sender text, ids_may_exist boolean)
returns text language plpgsql set plan_cache_mode = force_generic_plan as $$
declare
  moment timestamptz := statement_timestamp();
  field text[] := string_to_array(job_group, E'\\x1f', '');
  due timestamptz := greatest(
    moment, moment + field[7]::bigint * interval '1 millisecond', ${schema}.from_micros(field[8]::bigint));
  holder uuid;
begin
  if field[9] is null and not ids_may_exist then
    -- Guarding against a repeated id costs a third of the speed, so the caller asks for it only after a collision.
    ${insertGroup(schema)};
  elsif field[9] is null then
    ${insertGroup(schema)} on conflict do nothing;
  else
    loop
      select id into holder from ${schema}.jobs where id = field[10]::uuid;
      exit when found;
      if field[9] like 'd%' then
        delete from ${schema}.jobs where queue = field[1] and key = field[9] and run_at > clock_timestamp();
        update ${schema}.jobs set key = null where queue = field[1] and key = field[9] and run_at <= clock_timestamp();
      else
        select id into holder from ${schema}.jobs where queue = field[1] and key = field[9];
        exit when found;
      end if;
      -- Another transaction may take the key first. Its job is then the one to return or replace.
      ${insertGroup(schema)} on conflict do nothing returning id into holder;
      exit when found;
    end loop;
  end if;
  return concat_ws(':', ${schema}.announce(sender, field[1], field[3]::integer, due, moment), holder);
end $$;

-- Returns a line for each group of the batch.
create function ${schema}.add_jobs(batch text, sender text, ids_may_exist boolean, key_wait text)
returns text language plpgsql ${PINNED_PLANS} as $$
declare
  usual_wait text := current_setting('lock_timeout');
  job_group text;
  lines text[] := '{}';
begin
  perform set_config('lock_timeout', coalesce(key_wait, usual_wait), true);
  foreach job_group in array string_to_array(batch, E'\\x1e') loop
    lines := lines || ${schema}.add_group(job_group, sender, ids_may_exist);
  end loop;
  -- The commit takes a lock too, for the announcements, and must not be hurried.
  perform set_config('lock_timeout', usual_wait, true);
  return array_to_string(lines, E'\\n');
end $$;`;
