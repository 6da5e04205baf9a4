

CREATE SCHEMA fluo_queue;

CREATE FUNCTION fluo_queue.add_group(job_queue text, job_name text, job_priority smallint, job_max_attempts integer, job_attempts_made integer, job_backoff text, delay_ms bigint, run_at_us bigint, job_key text, ids text, payloads text, all_notes text, sender text, ids_may_exist boolean) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  moment timestamptz := statement_timestamp();
  due timestamptz := greatest(moment, moment + delay_ms * interval '1 millisecond', "fluo_queue".from_micros(run_at_us));
  holder uuid;
begin
  if job_key is null and not ids_may_exist and octet_length(ids) = 36 then
    insert into "fluo_queue".jobs
      (id, payload, notes, queue, name, priority, max_attempts, attempts_made, backoff, key, run_at, created_at)
    select ids::uuid, payloads, all_notes,
      job_queue, job_name, job_priority, job_max_attempts, job_attempts_made, job_backoff, job_key, due, moment;
  elsif job_key is null and not ids_may_exist then
    -- Guarding against a repeated id costs a third of the speed, so the caller asks for it only after a collision.
    insert into "fluo_queue".jobs
      (id, payload, notes, queue, name, priority, max_attempts, attempts_made, backoff, key, run_at, created_at)
    select unnest(string_to_array(ids, ',')::uuid[]),
      unnest(string_to_array(payloads, E'\n')), unnest(string_to_array(all_notes, E'\n', '')),
      job_queue, job_name, job_priority, job_max_attempts, job_attempts_made, job_backoff, job_key, due, moment;
  elsif job_key is null then
    insert into "fluo_queue".jobs
      (id, payload, notes, queue, name, priority, max_attempts, attempts_made, backoff, key, run_at, created_at)
    select unnest(string_to_array(ids, ',')::uuid[]),
      unnest(string_to_array(payloads, E'\n')), unnest(string_to_array(all_notes, E'\n', '')),
      job_queue, job_name, job_priority, job_max_attempts, job_attempts_made, job_backoff, job_key, due, moment on conflict do nothing;
  else
    loop
      select id into holder from "fluo_queue".jobs where id = ids::uuid;
      exit when found;
      if job_key like 'd%' then
        delete from "fluo_queue".jobs where queue = job_queue and key = job_key and run_at > clock_timestamp();
        update "fluo_queue".jobs set key = null where queue = job_queue and key = job_key and run_at <= clock_timestamp();
      else
        select id into holder from "fluo_queue".jobs where queue = job_queue and key = job_key;
        exit when found;
      end if;
      -- Another transaction may take the key first. Its job is then the one to return or replace.
      insert into "fluo_queue".jobs
      (id, payload, notes, queue, name, priority, max_attempts, attempts_made, backoff, key, run_at, created_at)
    select ids::uuid, payloads, all_notes,
      job_queue, job_name, job_priority, job_max_attempts, job_attempts_made, job_backoff, job_key, due, moment on conflict do nothing returning id into holder;
      exit when found;
    end loop;
  end if;
  return concat_ws(':', "fluo_queue".announce(sender, job_queue, job_priority, due, moment), holder);
end $$;

CREATE FUNCTION fluo_queue.add_jobs(batch text, sender text, ids_may_exist boolean, key_wait text) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
declare
  usual_wait text := current_setting('lock_timeout');
  job_group text;
  field text[];
  lines text[] := '{}';
begin
  perform set_config('lock_timeout', coalesce(key_wait, usual_wait), true);
  foreach job_group in array string_to_array(batch, E'\x1e') loop
    field := string_to_array(job_group, E'\x1f', '');
    lines := lines || "fluo_queue".add_group(
      field[1], field[2], field[3]::smallint, field[4]::integer, field[5]::integer, field[6], field[7]::bigint,
      field[8]::bigint, field[9], field[10], field[11], field[12], sender, ids_may_exist);
  end loop;
  -- The commit takes a lock too, for the announcements, and must not be hurried.
  perform set_config('lock_timeout', usual_wait, true);
  return array_to_string(lines, E'\n');
end $$;

CREATE FUNCTION fluo_queue.announce(sender text, queue text, priority integer, run_at timestamp with time zone, moment timestamp with time zone) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
  message text := concat_ws(':', sender, queue, priority, "fluo_queue".micros(run_at), "fluo_queue".micros(moment));
begin
  perform pg_notify('fluo_queue', message);
  return message;
end $$;

CREATE FUNCTION fluo_queue.claim_jobs(job_queue text, names text[], priorities smallint[], head_times bigint[], head_ids uuid[], wanted integer, byte_budget bigint, lease_ms integer, is_forwarding boolean, rate_max integer, rate_ms integer) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET lock_timeout TO '3s'
    AS $$
declare
  moment timestamptz;
  settings "fluo_queue".queues;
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
    select * into settings from "fluo_queue".queues where name = job_queue;
  else
    insert into "fluo_queue".queues (name) values (job_queue) on conflict do nothing;
    select * into settings from "fluo_queue".queues where name = job_queue for update;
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
    head_time := "fluo_queue".from_micros(head_times[lane]);
    head_id := head_ids[lane];

    asked := wanted - claimed;
    -- Only payloads that are sure to fit are read. A larger one costs another pass, for fewer jobs if need be.
    readable := byte_budget / asked;
    loop
      select array_agg(ctid), array_agg(id), max(run_at), sum(size), max(size),
        string_agg(id::text || name || E'\t' || max_attempts::text || E'\t' || coalesce(backoff, '') ||
          case when attempts_made = 0 and crashes = 0 and lease is null and key is null and notes is null then ''
          else concat(E'\t', attempts_made, E'\t', crashes + (lease is not null and not forwarding)::integer, E'\t', final_run, E'\t', case when key like 'u%' then substr(key, 2) end, E'\t', notes) end || E'\x1f' || case when size <= readable then payload end, E'\n')
      into places, ids, last_time, bytes, largest, lane_lines
      from (
        select ctid, octet_length(payload) as size, * from "fluo_queue".jobs
        where queue = job_queue and priority = lane_priority and (run_at, id) >= (head_time, head_id)
          and run_at <= moment and name = any(names) and (lease_until is null or lease_until <= moment)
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
      update "fluo_queue".jobs set
        lease = token,
        lease_until = lease_end,
        forwarding = is_forwarding,
        crashes = crashes + (lease is not null and not forwarding)::integer,
        -- A debounced job is past replacing once it has been claimed, even if it is delayed again for a retry.
        key = case when key like 'u%' then key end
      where ctid = any(places);
      lines := lines || (lane_priority || E'\n' || lane_lines);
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
    select run_at, id into head_time, head_id from "fluo_queue".jobs
    where queue = job_queue and priority = lane_priority and (run_at, id) > (head_time, head_id) and (name = any(names) and (lease_until is null or lease_until <= moment) or run_at > moment + interval '1 second')
    order by run_at, id limit 1;
    heads := array_append(heads, case when found then json_build_array("fluo_queue".micros(head_time), head_id) end);
    -- The byte budget cut this lane short, and its remaining jobs come before those of the next.
    exit when head_time <= moment;
  end loop;

  if rate_max is not null and claimed > 0 then
    settings.rate_window_used := settings.rate_window_used + claimed;
    update "fluo_queue".queues set rate_window_end = settings.rate_window_end, rate_window_used = settings.rate_window_used
    where name = job_queue;
  end if;

  return json_build_array(
    "fluo_queue".micros(moment),
    token::text,
    case when settings.rate_window_used >= rate_max then "fluo_queue".micros(settings.rate_window_end) end,
    heads
  )::text || E'\x1e' || array_to_string(lines, E'\x1e');
end $$;

CREATE FUNCTION fluo_queue.from_micros(micros bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
  select timestamptz 'epoch' + micros * interval '1 microsecond'
$$;

CREATE FUNCTION fluo_queue.micros(moment timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  select round(date_part('epoch', moment - timestamptz 'epoch') * 1000000)::bigint
$$;

CREATE FUNCTION fluo_queue.renew_leases(ids uuid[], leases bigint[], lease_ms integer) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET lock_timeout TO '3s'
    AS $$
begin
  update "fluo_queue".jobs set lease_until = clock_timestamp() + lease_ms * interval '1 millisecond'
  where id = any(array(
    select job.id from unnest(ids, leases) as held(id, lease)
    join "fluo_queue".jobs job on job.id = held.id and job.lease = held.lease
    for update of job skip locked
  ));
  return to_json(array(
    select held.position from unnest(ids, leases) with ordinality as held(id, lease, position)
    join "fluo_queue".jobs job on job.id = held.id and job.lease = held.lease
  ));
end $$;

CREATE FUNCTION fluo_queue.settle_jobs(deletions text, comebacks json, endings json, sender text) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET lock_timeout TO '3s'
    AS $$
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
  foreach line in array string_to_array(deletions, E'\n') loop
    token := split_part(line, E'\x1f', 1)::bigint;
    ids := split_part(line, E'\x1f', 2)::uuid[];
    with gone as (delete from "fluo_queue".jobs where id = any(ids) and lease = token returning id)
    select array_agg(id) into deleted from gone;
    if deleted is null or cardinality(deleted) < cardinality(ids) then
      lost := lost || array(select token || ':' || id from (select unnest(ids) except select unnest(deleted)) missing(id));
    end if;
  end loop;

  if comebacks is not null then
    with back as (
      update "fluo_queue".jobs job set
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
      array(select "fluo_queue".announce(sender, queue, priority, min(run_at), moment) from back group by queue, priority)
    into returned, announcements;
  end if;

  if endings is not null then
    with gone as (
      delete from "fluo_queue".jobs job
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
      insert into "fluo_queue".finished_jobs (id, run_at, created_at, finished_at, attempts_made, max_attempts, priority,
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
end $$;

CREATE FUNCTION fluo_queue.survey_lanes(subscriptions json) RETURNS text
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET lock_timeout TO '3s'
    AS $$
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
    select paused into is_paused from "fluo_queue".queues where name = job_queue;
    if not found then
      insert into "fluo_queue".queues (name) values (job_queue) on conflict do nothing;
    end if;
    continue when is_paused;
    last_priority := -32768;
    loop
      select priority, run_at, id into head from "fluo_queue".jobs
      where queue = job_queue and priority > last_priority and (name = any(names) and (lease_until is null or lease_until <= moment) or run_at > moment + interval '1 second')
      order by priority, run_at, id limit 1;
      exit when not found;
      last_priority := head.priority;
      lanes := lanes || json_build_array(subscription, head.priority, "fluo_queue".micros(head.run_at), head.id);
    end loop;
  end loop;
  return json_build_array("fluo_queue".micros(clock_timestamp()), lanes);
end $$;

CREATE TABLE fluo_queue.finished_jobs (
    id uuid NOT NULL,
    run_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone NOT NULL,
    attempts_made integer NOT NULL,
    max_attempts integer NOT NULL,
    priority smallint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    payload text NOT NULL,
    notes text,
    backoff text,
    progress text,
    result text,
    error_message text,
    error_stack text,
    CONSTRAINT finished_jobs_state_check CHECK ((state = ANY (ARRAY['completed'::text, 'dead'::text])))
);

CREATE TABLE fluo_queue.jobs (
    id uuid NOT NULL,
    run_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone NOT NULL,
    lease bigint,
    lease_until timestamp with time zone,
    attempts_made integer DEFAULT 0 NOT NULL,
    max_attempts integer NOT NULL,
    crashes integer DEFAULT 0 NOT NULL,
    priority smallint NOT NULL,
    forwarding boolean DEFAULT false NOT NULL,
    final_run boolean DEFAULT false NOT NULL,
    queue text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    payload text NOT NULL,
    notes text,
    backoff text,
    key text COLLATE pg_catalog."C",
    progress text,
    error_message text,
    error_stack text
)
WITH (fillfactor='45', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_cost_delay='0');

CREATE TABLE fluo_queue.queue_migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE fluo_queue.queues (
    name text NOT NULL COLLATE pg_catalog."C",
    paused boolean DEFAULT false NOT NULL,
    rate_window_end timestamp with time zone,
    rate_window_used integer DEFAULT 0 NOT NULL
);

CREATE TABLE fluo_queue.schedules (
    queue text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    cron text NOT NULL,
    timezone text NOT NULL,
    since timestamp with time zone NOT NULL,
    declared_at timestamp with time zone NOT NULL,
    last_tick timestamp with time zone
);

INSERT INTO fluo_queue.finished_jobs (id, run_at, created_at, finished_at, attempts_made, max_attempts, priority, state, queue, name, payload, notes, backoff, progress, result, error_message, error_stack) VALUES ('01a2d5bd-1362-73fb-afe9-bc2b78f244a2', '2027-01-02 09:31:08.004639+00', '2027-01-02 09:31:08.004639+00', '2027-01-02 09:31:08.01516+00', 1, 1, 0, 'completed', 'sweep', 'sweep', '{}', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO fluo_queue.finished_jobs (id, run_at, created_at, finished_at, attempts_made, max_attempts, priority, state, queue, name, payload, notes, backoff, progress, result, error_message, error_stack) VALUES ('01a2d5bd-1372-735f-856a-f9306ed6ddf2', '2027-01-02 09:31:08.020099+00', '2027-01-02 09:31:08.020099+00', '2027-01-02 09:31:08.02232+00', 1, 2, 0, 'completed', 'post', 'parcel', '{"label":"completed","sentAt":"2027-01-02T03:04:05.678Z","note":"NUL \u0000, half a pair \ud83d, 한국어"}', '{"dates":[["sentAt"]]}', '{"type":"exponential","delayMs":1,"jitter":0.5}', NULL, '{"delivered":true}', NULL, NULL);
INSERT INTO fluo_queue.finished_jobs (id, run_at, created_at, finished_at, attempts_made, max_attempts, priority, state, queue, name, payload, notes, backoff, progress, result, error_message, error_stack) VALUES ('01a2d5bd-1377-76ed-9c86-6929ffe6c29d', '2027-01-02 09:31:08.023954+00', '2027-01-02 09:31:08.023954+00', '2027-01-02 09:31:08.027929+00', 1, 2, 0, 'dead', 'post', 'parcel', '{"label":"dead","sentAt":"2027-01-02T03:04:05.678Z","note":"NUL \u0000, half a pair \ud83d, 한국어"}', '{"dates":[["sentAt"]]}', '{"type":"exponential","delayMs":1,"jitter":0.5}', NULL, NULL, 'No such street', 'NonRetryableError: No such street
    at ParcelWorker.handle (packages/queue/test/stored-format/write-fixture.ts:25:35)
    at Object.handle (packages/queue/src/engine/work-plan.ts:51:67)
    at JobRun.handle (packages/queue/src/engine/working/job-run.ts:158:25)
    at JobRun.handlePayload (packages/queue/src/engine/working/job-run.ts:137:30)
    at JobRun.callHandler (packages/queue/src/engine/working/job-run.ts:131:78)
    at AsyncResource.runInAsyncScope (node:async_hooks:206:9)
    at JobRun.invoke (packages/queue/src/engine/working/job-run.ts:119:62)
    at JobRun.start (packages/queue/src/engine/working/job-run.ts:70:12)
    at WorkerLoop.fillSlots (packages/queue/src/engine/working/worker-loop.ts:97:11)
    at WorkerLoop.advance (packages/queue/src/engine/working/worker-loop.ts:80:10)');

INSERT INTO fluo_queue.jobs (id, run_at, created_at, lease, lease_until, attempts_made, max_attempts, crashes, priority, forwarding, final_run, queue, name, payload, notes, backoff, key, progress, error_message, error_stack) VALUES ('01a2d5bd-137d-7025-8633-3f0b64615325', '2027-01-02 09:31:08.531891+00', '2027-01-02 09:31:08.030139+00', NULL, NULL, 1, 2, 0, 5, false, false, 'post', 'parcel', '{"label":"retried","sentAt":"2027-01-02T03:04:05.678Z","note":"NUL \u0000, half a pair \ud83d, 한국어"}', '{"dates":[["sentAt"]]}', '{"delayMs":500,"type":"fixed"}', NULL, NULL, 'Nobody home', 'Error: Nobody home
    at ParcelWorker.handle (packages/queue/test/stored-format/write-fixture.ts:26:38)
    at Object.handle (packages/queue/src/engine/work-plan.ts:51:67)
    at JobRun.handle (packages/queue/src/engine/working/job-run.ts:158:25)
    at JobRun.handlePayload (packages/queue/src/engine/working/job-run.ts:137:30)
    at JobRun.callHandler (packages/queue/src/engine/working/job-run.ts:131:78)
    at AsyncResource.runInAsyncScope (node:async_hooks:206:9)
    at JobRun.invoke (packages/queue/src/engine/working/job-run.ts:119:62)
    at JobRun.start (packages/queue/src/engine/working/job-run.ts:70:12)
    at WorkerLoop.fillSlots (packages/queue/src/engine/working/worker-loop.ts:97:11)
    at WorkerLoop.advance (packages/queue/src/engine/working/worker-loop.ts:80:10)');
INSERT INTO fluo_queue.jobs (id, run_at, created_at, lease, lease_until, attempts_made, max_attempts, crashes, priority, forwarding, final_run, queue, name, payload, notes, backoff, key, progress, error_message, error_stack) VALUES ('01a2d5bd-1381-732b-af4d-f56196946cb5', '2027-01-02 09:31:08.033823+00', '2027-01-02 09:31:08.033823+00', 739, '2027-01-02 09:31:09.033941+00', 0, 2, 0, 0, false, false, 'post', 'parcel', '{"label":"active","sentAt":"2027-01-02T03:04:05.678Z","note":"NUL \u0000, half a pair \ud83d, 한국어"}', '{"dates":[["sentAt"]]}', '{"type":"exponential","delayMs":1,"jitter":0.5}', NULL, '50', NULL, NULL);
INSERT INTO fluo_queue.jobs (id, run_at, created_at, lease, lease_until, attempts_made, max_attempts, crashes, priority, forwarding, final_run, queue, name, payload, notes, backoff, key, progress, error_message, error_stack) VALUES ('01a2d5bd-1388-7066-8195-8d501df1319b', '2027-01-02 09:31:08.041445+00', '2027-01-02 09:31:08.041445+00', 741, '2027-01-02 09:31:09.041774+00', 0, 2, 0, 10, false, false, 'post', 'parcel', '{"label":"waiting","sentAt":"2027-01-02T03:04:05.678Z","note":"NUL \u0000, half a pair \ud83d, 한국어"}', '{"dates":[["sentAt"]]}', '{"type":"exponential","delayMs":1,"jitter":0.5}', NULL, NULL, NULL, NULL);
INSERT INTO fluo_queue.jobs (id, run_at, created_at, lease, lease_until, attempts_made, max_attempts, crashes, priority, forwarding, final_run, queue, name, payload, notes, backoff, key, progress, error_message, error_stack) VALUES ('01a2d5bd-138a-762b-9921-dc3182072700', '2027-01-02 09:31:08.043094+00', '2027-01-02 09:31:08.043094+00', 743, '2027-01-02 09:31:09.045138+00', 0, 2, 0, -10, false, false, 'post', 'parcel', '{"label":"urgent","sentAt":"2027-01-02T03:04:05.678Z","note":"NUL \u0000, half a pair \ud83d, 한국어"}', '{"dates":[["sentAt"]]}', '{"type":"exponential","delayMs":1,"jitter":0.5}', 'uonly-one', NULL, NULL, NULL);
INSERT INTO fluo_queue.jobs (id, run_at, created_at, lease, lease_until, attempts_made, max_attempts, crashes, priority, forwarding, final_run, queue, name, payload, notes, backoff, key, progress, error_message, error_stack) VALUES ('01a2d5bd-138c-72a5-a52c-0abf9940b301', '2027-01-02 09:31:08.545231+00', '2027-01-02 09:31:08.045231+00', NULL, NULL, 0, 2, 0, 20, false, false, 'post', 'parcel', '{"label":"debounced","sentAt":"2027-01-02T03:04:05.678Z","note":"NUL \u0000, half a pair \ud83d, 한국어"}', '{"dates":[["sentAt"]]}', '{"type":"exponential","delayMs":1,"jitter":0.5}', 'dlatest', NULL, NULL, NULL);
INSERT INTO fluo_queue.jobs (id, run_at, created_at, lease, lease_until, attempts_made, max_attempts, crashes, priority, forwarding, final_run, queue, name, payload, notes, backoff, key, progress, error_message, error_stack) VALUES ('01a2d5bd-1390-75f8-8129-d8b28be522ba', '2099-01-01 00:00:00+00', '2027-01-02 09:31:08.049099+00', NULL, NULL, 0, 2, 0, 0, false, false, 'post', 'parcel', '{"label":"delayed","sentAt":"2027-01-02T03:04:05.678Z","note":"NUL \u0000, half a pair \ud83d, 한국어"}', '{"dates":[["sentAt"]]}', '{"type":"exponential","delayMs":1,"jitter":0.5}', NULL, NULL, NULL, NULL);

INSERT INTO fluo_queue.queue_migrations (version, applied_at) VALUES (1, '2027-01-02 09:31:07.470536+00');

INSERT INTO fluo_queue.queues (name, paused, rate_window_end, rate_window_used) VALUES ('sweep', true, NULL, 0);
INSERT INTO fluo_queue.queues (name, paused, rate_window_end, rate_window_used) VALUES ('post', true, NULL, 0);

INSERT INTO fluo_queue.schedules (queue, name, cron, timezone, since, declared_at, last_tick) VALUES ('sweep', 'sweep', '* * * * * *', 'Asia/Seoul', '2027-01-02 09:31:07.520111+00', '2027-01-02 09:31:07.520111+00', '2027-01-02 09:31:08+00');

ALTER TABLE ONLY fluo_queue.finished_jobs
    ADD CONSTRAINT finished_jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY fluo_queue.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY fluo_queue.queue_migrations
    ADD CONSTRAINT queue_migrations_pkey PRIMARY KEY (version);

ALTER TABLE ONLY fluo_queue.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (name);

ALTER TABLE ONLY fluo_queue.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (queue, name);

CREATE INDEX finished_jobs_by_name ON fluo_queue.finished_jobs USING btree (name, state, finished_at, id);

CREATE INDEX finished_jobs_by_queue ON fluo_queue.finished_jobs USING btree (queue, state, finished_at, id);

CREATE UNIQUE INDEX jobs_by_key ON fluo_queue.jobs USING btree (queue, key) WHERE (key IS NOT NULL);

CREATE INDEX jobs_in_line ON fluo_queue.jobs USING btree (queue, priority, run_at, id);

