import { messageOf, QueueError, StoreError } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import { SQL_STATE, sqlStateOf } from '../connection/errors.js';
import { migrationScript, SCHEMA_VERSION } from './migrations.js';

/** Long enough to wait behind another process's migration. */
const MIGRATION_TIMEOUT_MS = 60_000;

const BY_HAND =
  "run 'fluo-queue migrate' as a role that may, or give the output of 'fluo-queue migrate --sql' to your DBA";

/** Brings the schema to this build's version, or says why it cannot be used. A current schema is only read. */
export async function ensureSchema(db: Database, mayMigrate: boolean): Promise<void> {
  const mismatch = (problem: string): QueueError =>
    new QueueError('SCHEMA_MISMATCH', `The queue's schema '${db.schemaName}' ${problem}`);

  try {
    const version = await readVersion(db);
    if (version > SCHEMA_VERSION) {
      throw mismatch(`is at version ${version}, and this build knows ${SCHEMA_VERSION}; upgrade @fluojs/queue-db`);
    }
    if (version === SCHEMA_VERSION) return;
    if (!mayMigrate) {
      const state =
        version === 0 ? 'does not exist' : `is at version ${version}, and this build needs ${SCHEMA_VERSION}`;
      throw mismatch(`${state}; run 'fluo-queue migrate', or start a queue without migrate: false`);
    }
    await db.text(sql.raw(migrationScript(db.schemaName)), MIGRATION_TIMEOUT_MS).catch(async (error: unknown) => {
      // Under a stricter isolation level, the loser of a race does not see the winner's work until it looks again.
      if ((await readVersion(db)) !== SCHEMA_VERSION) throw error;
    });
  } catch (error) {
    if (!(error instanceof StoreError) || error.fault !== 'rejected') throw error;
    const advice = sqlStateOf(error) === SQL_STATE.insufficientPrivilege ? `; grant this role access, ${BY_HAND}` : '';
    throw mismatch(`cannot be set up (${messageOf(error)})${advice}`);
  }
}

async function readVersion(db: Database): Promise<number> {
  const exists = sql`exists (select from pg_tables where schemaname = ${db.schemaName} and tablename = 'queue_migrations')`;
  if (!(await db.json<boolean>(exists))) return 0;
  return db.json(sql`select coalesce(max(version), 0) from ${db.schema}.queue_migrations`);
}
