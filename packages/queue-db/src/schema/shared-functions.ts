/**
 * Functions cache their plans without named prepared statements, which a transaction pooler would lose. These settings
 * pin each plan to the index it was written for: a queue's statistics are always stale, since it swings between empty and full.
 */
export const PINNED_PLANS = `
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
set enable_sort = off set enable_hashjoin = off set enable_mergejoin = off`;

/** Small functions that the others build on. */
export const sharedFunctions = (schema: string): string => `
-- Times leave the database as whole microseconds since the epoch, which no session setting can reformat.
create function ${schema}.micros(moment timestamptz) returns bigint language sql stable as $$
  select round(date_part('epoch', moment - timestamptz 'epoch') * 1000000)::bigint
$$;

create function ${schema}.from_micros(micros bigint) returns timestamptz language sql stable as $$
  select timestamptz 'epoch' + micros * interval '1 microsecond'
$$;

-- Tells listeners where new work lies, and returns the same message for the sender, who ignores the echo.
create function ${schema}.announce(sender text, queue text, priority integer, run_at timestamptz, moment timestamptz)
returns text language plpgsql as $$
declare
  message text := concat_ws(':', sender, queue, priority, ${schema}.micros(run_at), ${schema}.micros(moment));
begin
  perform pg_notify('${schema.slice(1, -1)}', message);
  return message;
end $$;`;
