import { addFunctions } from './add-functions.js';
import { claimFunctions } from './claim-functions.js';
import { leaseFunctions } from './lease-functions.js';
import { sharedFunctions } from './shared-functions.js';
import { tables } from './tables.js';

/** Each entry brings the schema to the version that is its position, from 1. A released entry is never edited. */
const migrations: readonly ((schema: string) => string)[] = [
  (schema) =>
    [tables, sharedFunctions, addFunctions, claimFunctions, leaseFunctions].map((part) => part(schema)).join('\n'),
];

export const SCHEMA_VERSION = migrations.length;

/**
 * All migrations as one statement that applies those still missing. Being one statement makes it atomic, and lets it
 * hold its lock through a transaction pooler. `schemaName` has been checked to be a plain identifier.
 */
export function migrationScript(schemaName: string): string {
  const schema = `"${schemaName}"`;
  const steps = migrations.map(
    (migration, index) => `
if not exists (select from ${schema}.queue_migrations where version = ${index + 1}) then
${migration(schema)}

insert into ${schema}.queue_migrations (version) values (${index + 1});
end if;`,
  );
  return `do $migration$ begin
perform pg_advisory_xact_lock(hashtext('fluo_queue'), hashtext('${schemaName}'));

-- Not "if not exists", which needs the right to create schemas even when this one is there.
if not exists (select from pg_namespace where nspname = '${schemaName}') then
  create schema ${schema};
end if;
if not exists (select from pg_tables where schemaname = '${schemaName}' and tablename = 'queue_migrations') then
  create table ${schema}.queue_migrations (version integer primary key, applied_at timestamptz not null default now());
end if;
${steps.join('\n')}
end $migration$;
`;
}
