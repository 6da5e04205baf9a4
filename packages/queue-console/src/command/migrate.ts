import type { Command } from 'commander';
import { usageError } from './exit.js';
import { databaseStore, driverContext, type GlobalOptions } from './stores.js';
import { printResult, withProgress } from './terminal.js';

async function printScript(options: GlobalOptions): Promise<void> {
  const { migrationSql } = await import('@fluojs/queue-db');
  const sql = migrationSql({ schema: options.schema });
  printResult(options, { sql }, () => sql.trimEnd().split('\n'));
}

async function migrate(options: GlobalOptions): Promise<void> {
  const store = await databaseStore(options, true);
  if (!store) throw usageError('There is no database to migrate. Pass --database or --data-dir, or set DATABASE_URL.');
  const driver = store.createDriver(driverContext);
  await withProgress('Migrating', () => driver.open()).finally(() => driver.close());
  printResult(options, { migrated: store.location }, () => [`The queue's tables are up to date in ${store.location}.`]);
}

export function addMigrateCommand(program: Command): void {
  program
    .command('migrate')
    .description("create or update the queue's tables in Postgres")
    .option('--sql', 'print the script for a DBA to run, and connect to nothing')
    .action(({ sql }: { sql?: boolean }) => (sql ? printScript : migrate)(program.opts()));
}
