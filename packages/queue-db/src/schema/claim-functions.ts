import { PINNED_PLANS } from './shared-functions.js';
import { UNIQUE_KEY } from './tables.js';

const CLAIMABLE = 'name = any(names) and (lease_until is null or lease_until <= moment)';

/**
 * Where a lane's next claim may begin. Any job that is not due for a while will do, since looking past it could mean
 * stepping over all the delayed jobs of names that this process does not work.
 */
const MAY_BE_HEAD = `(${CLAIMABLE} or run_at > moment + interval '1 second')`;

/** Taking over a lease that ran out counts the crash. */
const CRASHES = 'crashes + (lease is not null and not forwarding)::integer';

/** What a claim says of a job besides its id and payload. Most jobs have no history, key or notes, and skip those. */
const JOB_FIELDS = `name || E'\\t' || max_attempts::text || E'\\t' || coalesce(backoff, '') ||
          case when attempts_made = 0 and crashes = 0 and lease is null and key is null and notes is null then ''
          else concat(E'\\t', attempts_made, E'\\t', ${CRASHES}, E'\\t', final_run, E'\\t', ${UNIQUE_KEY}, E'\\t', notes) end`;

/**
 * A lane is one priority of one queue. `survey_lanes` finds the first claimable job of each, and `claim_jobs` reads on
 * from there. A job whose lease has run out is claimable where it lies, so recovery needs no sweep of its own.
 */
export const claimFunctions = (schema: string): string => `
-- subscriptions: [{queue, names}]. Returns the time, and [subscription number, priority, due time, id] for each lane.
create function ${schema}.survey_lanes(subscriptions json)
returns text language plpgsql ${PINNED_PLANS} set lock_timeout = '3s' as $$
declare
  moment timestamptz := clock_timestamp();
  subscription integer := -1;
  job_queue text;
  names text[];
  is_paused boolean;
  head record;
  last_priority smallint;
  lanes json[] := '{}';
begin
  for job_queue, names in select * from json_to_recordset(subscriptions) as given(queue text, names text[]) loop
    subscription := subscription + 1;
    select paused into is_paused from ${schema}.queues where name = job_queue;
    if not found then
      insert into ${schema}.queues (name) values (job_queue) on conflict do nothing;
    end if;
    continue when is_paused;
    last_priority := -32768;
    loop
      select priority, run_at, id into head from ${schema}.jobs
      where queue = job_queue and priority > last_priority and ${MAY_BE_HEAD}
      order by priority, run_at, id limit 1;
      exit when not found;
      last_priority := head.priority;
      lanes := lanes || json_build_array(subscription, head.priority, ${schema}.micros(head.run_at), head.id);
    end loop;
  end loop;
  return json_build_array(${schema}.micros(clock_timestamp()), lanes);
end $$;

-- Claims from the given lanes in turn. Returns a JSON header, and for each lane that gave jobs its priority and a line
-- per job. The header holds the time, the lease, when the rate limit lifts, and the new head of each lane that was
-- visited (null if the lane is now empty).
create function ${schema}.claim_jobs(
  job_queue text, names text[], priorities smallint[], head_times bigint[], head_ids uuid[],
  wanted integer, byte_budget bigint, lease_ms integer, is_forwarding boolean, rate_max integer, rate_ms integer
) returns text language plpgsql ${PINNED_PLANS} set lock_timeout = '3s' as $$
declare
  moment timestamptz;
  settings ${schema}.queues;
  token bigint;
  lease_end timestamptz;
  lane_priority smallint;
  head_time timestamptz;
  head_id uuid;
  asked integer;
  places tid[];
  ids uuid[];
  last_time timestamptz;
  bytes bigint;
  largest integer;
  readable bigint;
  claimed integer := 0;
  lane_lines text;
  lines text[] := '{}';
  heads json[] := '{}';
begin
  if rate_max is null then
    select * into settings from ${schema}.queues where name = job_queue;
  else
    insert into ${schema}.queues (name) values (job_queue) on conflict do nothing;
    select * into settings from ${schema}.queues where name = job_queue for update;
  end if;
  moment := clock_timestamp();
  lease_end := moment + lease_ms * interval '1 millisecond';

  if rate_max is not null then
    if settings.rate_window_end is null or settings.rate_window_end <= moment then
      settings.rate_window_end := moment + rate_ms * interval '1 millisecond';
      settings.rate_window_used := 0;
    end if;
    wanted := least(wanted, rate_max - settings.rate_window_used);
  end if;

  for lane in 1 .. cardinality(priorities) loop
    if settings.paused then
      heads := array_append(heads, null);
      continue;
    end if;
    exit when claimed >= wanted or byte_budget <= 0;
    lane_priority := priorities[lane];
    head_time := ${schema}.from_micros(head_times[lane]);
    head_id := head_ids[lane];

    asked := wanted - claimed;
    -- Only payloads that are sure to fit are read. A larger one costs another pass, for fewer jobs if need be.
    readable := byte_budget / asked;
    loop
      select array_agg(ctid), array_agg(id), max(run_at), sum(size), max(size),
        string_agg(id::text || ${JOB_FIELDS} || E'\\x1f' || case when size <= readable then payload end, E'\\n')
      into places, ids, last_time, bytes, largest, lane_lines
      from (
        select ctid, octet_length(payload) as size, * from ${schema}.jobs
        where queue = job_queue and priority = lane_priority and (run_at, id) >= (head_time, head_id)
          and run_at <= moment and ${CLAIMABLE}
        order by run_at, id limit asked for update skip locked
      ) picked;
      exit when places is null or largest <= readable;
      if bytes <= byte_budget or cardinality(places) = 1 then
        readable := largest;
      else
        asked := greatest(cardinality(places) * byte_budget / bytes, 1);
      end if;
    end loop;

    if places is not null then
      token := txid_current();
      update ${schema}.jobs set
        lease = token,
        lease_until = lease_end,
        forwarding = is_forwarding,
        crashes = ${CRASHES},
        -- A debounced job is past replacing once it has been claimed, even if it is delayed again for a retry.
        key = case when key like 'u%' then key end
      where ctid = any(places);
      lines := lines || (lane_priority || E'\\n' || lane_lines);
      claimed := claimed + cardinality(places);
      byte_budget := byte_budget - bytes;
    end if;

    -- A lane that gave fewer than asked has no due job left, but for those that others are claiming right now.
    if cardinality(places) = asked then
      head_time := last_time;
      head_id := ids[asked];
    else
      head_time := moment;
      head_id := 'ffffffff-ffff-ffff-ffff-ffffffffffff';
    end if;
    select run_at, id into head_time, head_id from ${schema}.jobs
    where queue = job_queue and priority = lane_priority and (run_at, id) > (head_time, head_id) and ${MAY_BE_HEAD}
    order by run_at, id limit 1;
    heads := array_append(heads, case when found then json_build_array(${schema}.micros(head_time), head_id) end);
    -- The byte budget cut this lane short, and its remaining jobs come before those of the next.
    exit when head_time <= moment;
  end loop;

  if rate_max is not null and claimed > 0 then
    settings.rate_window_used := settings.rate_window_used + claimed;
    update ${schema}.queues set rate_window_end = settings.rate_window_end, rate_window_used = settings.rate_window_used
    where name = job_queue;
  end if;

  return json_build_array(
    ${schema}.micros(moment),
    token::text,
    case when settings.rate_window_used >= rate_max then ${schema}.micros(settings.rate_window_end) end,
    heads
  )::text || E'\\x1e' || array_to_string(lines, E'\\x1e');
end $$;`;
