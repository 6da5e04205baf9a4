import type { JobState, StoredJob } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import type { Statement } from '../connection/statement.js';
import { UNIQUE_KEY } from '../schema/tables.js';

/** A job as the selections below give it. Times are in microseconds. */
export interface JobRow
  extends Pick<StoredJob, 'id' | 'queue' | 'name' | 'payload' | 'notes' | 'priority' | 'progress' | 'result'> {
  readonly state: JobState;
  readonly attempts_made: number;
  readonly max_attempts: number;
  readonly backoff?: string;
  readonly unique_key?: string;
  readonly error_message?: string;
  readonly error_stack?: string;
  readonly created_us: number;
  readonly run_us: number;
  readonly finished_us?: number;
}

/** A job that is being forwarded to Redis is still waiting, as far as a reader is concerned. */
const isActive = sql`(lease_until > now() and not forwarding)`;

export const IN_STATE = {
  active: isActive,
  delayed: sql`(run_at > now())`,
  waiting: sql`(run_at <= now() and ${isActive} is not true)`,
} as const;

/** A column with the size of the payloads in earlier rows. Sizing a payload does not read it. */
export const BYTES_BEFORE = sql`
  coalesce(sum(octet_length(payload)) over (rows between unbounded preceding and 1 preceding), 0) as bytes_before`;

const commonColumns = ({ schema }: Database): Statement => sql`
  id, queue, name, payload, notes, priority, attempts_made, max_attempts, backoff, progress, error_message, error_stack,
  ${schema}.micros(created_at) as created_us, ${schema}.micros(run_at) as run_us`;

export const selectUnfinished = (db: Database): Statement => sql`
  select ${commonColumns(db)}, ${sql.raw(UNIQUE_KEY)} as unique_key,
    case when ${IN_STATE.active} then 'active' when ${IN_STATE.delayed} then 'delayed' else 'waiting' end as state
  from ${db.schema}.jobs`;

export const selectFinished = (db: Database): Statement => sql`
  select ${commonColumns(db)}, state, result, ${db.schema}.micros(finished_at) as finished_us
  from ${db.schema}.finished_jobs`;

const toMs = (micros: number): number => Math.floor(micros / 1000);

/** Only a UUID can be a job's id here. Any other text names no job, and must not reach a `uuid` parameter. */
export const isJobId = (id: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(id);

export const toStoredJob = (row: JobRow): StoredJob => ({
  id: row.id,
  queue: row.queue,
  name: row.name,
  state: row.state,
  payload: row.payload,
  notes: row.notes,
  priority: row.priority,
  attemptsMade: row.attempts_made,
  maxAttempts: row.max_attempts,
  backoff: row.backoff ? JSON.parse(row.backoff) : undefined,
  uniqueKey: row.unique_key,
  createdAt: toMs(row.created_us),
  runAt: toMs(row.run_us),
  finishedAt: row.finished_us && toMs(row.finished_us),
  progress: row.progress,
  result: row.result,
  failure: row.error_message === undefined ? undefined : { message: row.error_message, stack: row.error_stack },
});
