import { PINNED_PLANS } from './shared-functions.js';

const insertGroup = (schema: string): string => `
        insert into ${schema}.jobs
          (id, payload, notes, queue, name, priority, max_attempts, attempts_made, backoff, key, run_at, created_at)
        select unnest(ids), unnest(string_to_array(field[11], E'\\n')), unnest(string_to_array(field[12], E'\\n', '')),
          job_queue, field[2], job_priority, field[4]::integer, field[5]::integer, field[6], job_key, due, moment`;

/**
 * `batch` holds groups of jobs that differ only in id, payload and notes; a keyed job is a group of its own. The fields
 * of a group are: queue, name, priority, max attempts, attempts made, backoff, delay, due time, key, ids, payloads, notes.
 * It returns the announcements, and the id under which each keyed job is stored.
 */
export const addFunction = (schema: string): string => `
create function ${schema}.add_jobs(batch text, sender text, ids_may_exist boolean, key_wait text)
returns text language plpgsql ${PINNED_PLANS} as $$
declare
  moment timestamptz := clock_timestamp();
  usual_wait text;
  job_group text;
  field text[];
  ids uuid[];
  job_queue text;
  job_priority smallint;
  job_key text;
  due timestamptz;
  holder uuid;
  holders uuid[] := '{}';
  announcements text[] := '{}';
begin
  if key_wait is not null then
    usual_wait := current_setting('lock_timeout');
    perform set_config('lock_timeout', key_wait, true);
  end if;

  foreach job_group in array string_to_array(batch, E'\\x1e') loop
    field := string_to_array(job_group, E'\\x1f', '');
    job_queue := field[1];
    job_priority := field[3]::smallint;
    job_key := field[9];
    ids := string_to_array(field[10], ',')::uuid[];
    due := greatest(moment, moment + field[7]::bigint * interval '1 millisecond', ${schema}.from_micros(field[8]::bigint));

    if job_key is null and not ids_may_exist then
      -- Guarding against a repeated id costs a third of the speed, so the caller asks for it only after a collision.
      ${insertGroup(schema)};
    elsif job_key is null then
      ${insertGroup(schema)} on conflict do nothing;
    else
      loop
        select id into holder from ${schema}.jobs where id = ids[1];
        exit when found;
        if job_key like 'd%' then
          delete from ${schema}.jobs where queue = job_queue and key = job_key and run_at > clock_timestamp();
          update ${schema}.jobs set key = null where queue = job_queue and key = job_key and run_at <= clock_timestamp();
        else
          select id into holder from ${schema}.jobs where queue = job_queue and key = job_key;
          exit when found;
        end if;
        -- Another transaction may take the key first. Its job is then the one to return or replace.
        ${insertGroup(schema)} on conflict do nothing returning id into holder;
        exit when found;
      end loop;
      holders := holders || holder;
    end if;
    announcements := announcements || ${schema}.announce(sender, job_queue, job_priority, due, moment);
  end loop;

  -- The commit takes a lock too, for the announcements, and must not be hurried.
  if key_wait is not null then
    perform set_config('lock_timeout', usual_wait, true);
  end if;
  return json_build_array(announcements, holders);
end $$;`;
