import { type DatabaseStore, QueueError, type QueueLogger } from '@fluojs/queue/driver';
import { createQueue, type QueueLifecycleService, type QueueOptions } from '@fluojs/queue/standalone';
import { type Command, Option } from 'commander';
import { CommandError, EXIT, usageError } from './exit.js';

/** The options that every command takes. */
export interface GlobalOptions {
  readonly redis?: string;
  readonly prefix: string;
  readonly database?: string;
  readonly schema?: string;
  readonly dataDir?: string;
  readonly driver?: string;
  readonly json?: boolean;
}

export function addGlobalOptions(program: Command): void {
  program
    .addOption(new Option('--redis <url>', "Redis, or '' for none").env('REDIS_URL'))
    .option('--prefix <prefix>', 'the first part of every Redis key', 'bull')
    .addOption(new Option('--database <url>', "Postgres, or '' for none").env('DATABASE_URL'))
    .option('--schema <name>', 'the Postgres schema (default: "fluo_queue")')
    .option('--data-dir <folder>', 'embedded Postgres, in place of --database')
    .addOption(new Option('--driver <name>', 'auto, bullmq or database, as in the application').env('QUEUE_DRIVER'))
    .option('--json', 'print the result as JSON')
    .hook('preAction', () => {
      const { dataDir, database, schema } = program.opts<GlobalOptions>();
      if (dataDir && (schema || (database && program.getOptionValueSource('database') === 'cli'))) {
        throw usageError('--data-dir goes with neither --database nor --schema.');
      }
    });
}

/** The message never repeats the value, which may hold a password. */
function urlOption(value: string | undefined, source: string, schemes: readonly string[]): string | undefined {
  const url = value?.trim();
  if (!url) return undefined;
  if (schemes.some((scheme) => url.startsWith(scheme)) && URL.canParse(url)) return url;
  throw usageError(
    `${source} must be a ${schemes.join(' or ')} URL, with any special characters in its password percent-encoded.`,
  );
}

export function redisUrl(options: GlobalOptions): string | undefined {
  return urlOption(options.redis, '--redis (or REDIS_URL)', ['redis://', 'rediss://']);
}

/** Only `migrate` may create or change a schema. Kysely and pg are loaded only if there is a database. */
export async function databaseStore(options: GlobalOptions, migrate = false): Promise<DatabaseStore | undefined> {
  const { dataDir, schema } = options;
  if (dataDir) return (await import('@fluojs/queue-db')).embeddedDriver({ dataDir, migrate });
  const connectionString = urlOption(options.database, '--database (or DATABASE_URL)', [
    'postgres://',
    'postgresql://',
  ]);
  if (!connectionString) return undefined;
  return (await import('@fluojs/queue-db')).postgresDriver({ connectionString, schema, migrate, listen: false });
}

/** A command reports a failure once, in its own last line. */
const silentLogger: QueueLogger = { log() {}, warn() {}, error() {} };

/** For a command that uses a driver directly. It claims no job; the short lease has it look often for abandoned ones. */
export const driverContext = { logger: silentLogger, leaseMs: 2000, deadLetterMaxEntries: Number.POSITIVE_INFINITY };

/** Lends `use` a queue on the given stores that runs no job, and stops it afterwards. */
export async function withQueue<Result>(
  options: GlobalOptions,
  use: (queue: QueueLifecycleService) => Promise<Result>,
): Promise<Result> {
  const [redis, database] = [redisUrl(options), await databaseStore(options)];
  if (!redis && !database) {
    throw usageError('No store is given. Pass --redis, --database or --data-dir, or set REDIS_URL or DATABASE_URL.');
  }
  const driver = (options.driver?.trim() || undefined) as QueueOptions['driver'];
  if (driver === 'bullmq' && !redis) throw usageError('The driver bullmq needs --redis or REDIS_URL.');
  if (driver === 'database' && !database) {
    throw usageError('The driver database needs --database, --data-dir or DATABASE_URL.');
  }
  const queue = createQueue({
    redis,
    database,
    driver,
    prefix: options.prefix,
    runWorkers: false,
    logger: silentLogger,
  });
  try {
    return await use(queue);
  } catch (error) {
    // Many applications keep their jobs in Redis alone, and set DATABASE_URL for something else.
    if (redis && driver !== 'database' && error instanceof QueueError && error.code === 'SCHEMA_MISMATCH') {
      throw new CommandError(EXIT.failed, `${error.message}. If the jobs are in Redis alone, pass --database ''.`);
    }
    throw error;
  } finally {
    await queue.stop();
  }
}
