/** A job's unique key, or null if it has none or a debounce key. */
export const UNIQUE_KEY = `case when key like 'u%' then substr(key, 2) end`;

/** The tables of the first format. `schema` is a quoted name. */
export const tables = (schema: string): string => `
-- Unfinished jobs. One is claimable when it is due and its lease is null or has run out.
create table ${schema}.jobs (
  id uuid primary key,
  run_at timestamptz not null,
  created_at timestamptz not null,
  lease bigint,
  lease_until timestamptz,
  attempts_made integer not null default 0,
  max_attempts integer not null,
  crashes integer not null default 0,
  priority smallint not null,
  -- The lease only carries the job to Redis.
  forwarding boolean not null default false,
  -- A crash during this run makes the job dead.
  final_run boolean not null default false,
  queue text collate "C" not null,
  name text collate "C" not null,
  -- JSON as text: jsonb would reorder keys and refuse NUL.
  payload text not null,
  notes text,
  backoff text,
  -- 'u' and a unique key, or 'd' and a debounce key.
  key text collate "C",
  progress text,
  error_message text,
  error_stack text
) with (
  -- A claim changes no indexed column, so with room on the page for a second copy of each row it touches no index.
  fillfactor = 45,
  autovacuum_vacuum_scale_factor = 0.02,
  autovacuum_vacuum_cost_delay = 0
);
create index jobs_in_line on ${schema}.jobs (queue, priority, run_at, id);
create unique index jobs_by_key on ${schema}.jobs (queue, key) where key is not null;

-- Dead jobs, which are also the dead letters, and completed jobs that are kept.
create table ${schema}.finished_jobs (
  id uuid primary key,
  run_at timestamptz not null,
  created_at timestamptz not null,
  finished_at timestamptz not null,
  attempts_made integer not null,
  max_attempts integer not null,
  priority smallint not null,
  state text collate "C" not null check (state in ('completed', 'dead')),
  queue text collate "C" not null,
  name text collate "C" not null,
  payload text not null,
  notes text,
  backoff text,
  progress text,
  result text,
  error_message text,
  error_stack text
);
create index finished_jobs_by_queue on ${schema}.finished_jobs (queue, state, finished_at, id);
create index finished_jobs_by_name on ${schema}.finished_jobs (name, state, finished_at, id);

-- The default compression is slower than writing a large payload whole.
begin
  execute 'alter table ${schema}.jobs alter payload set compression lz4';
  execute 'alter table ${schema}.finished_jobs alter payload set compression lz4';
exception when syntax_error or feature_not_supported then
  alter table ${schema}.jobs alter payload set storage external;
  alter table ${schema}.finished_jobs alter payload set storage external;
end;

create table ${schema}.queues (
  name text collate "C" primary key,
  paused boolean not null default false,
  rate_window_end timestamptz,
  rate_window_used integer not null default 0
);

create table ${schema}.schedules (
  queue text collate "C" not null,
  name text collate "C" not null,
  cron text not null,
  timezone text not null,
  since timestamptz not null,
  declared_at timestamptz not null,
  last_tick timestamptz,
  primary key (queue, name)
);`;
