import { randomUUID } from 'node:crypto';
import {
  checkOptions,
  type DatabaseStore,
  flag,
  InvalidOptionError,
  integer,
  type Rule,
  type Rules,
  rule,
} from '@fluojs/queue/driver';
import pg from 'pg';
import { type KyselyInstance, kyselyTransport } from './connection/kysely-transport.js';
import { PoolTransport, type PostgresPool } from './connection/pool-transport.js';
import { DEFAULT_SCHEMA, KyselyDriver } from './kysely-driver.js';
import { migrationScript } from './schema/migrations.js';

/** How to reach a Postgres server, version 13 or later. Give exactly one of `connectionString`, `pool` and `kysely`. */
export interface PostgresDriverOptions {
  /** A `postgres://` URL. The queue opens at most six connections of its own. */
  readonly connectionString?: string | undefined;
  /** A pg pool to borrow from. It is never closed or reconfigured. Workers open one more connection, to listen. */
  readonly pool?: PostgresPool;
  /** A Kysely instance to borrow. It cannot listen, so jobs from other processes and transactions wait for the next poll. */
  readonly kysely?: KyselyInstance;
  /** Default: `fluo_queue`. */
  readonly schema?: string | undefined;
  /** Whether to create or upgrade the schema at boot. If not, an outdated one fails the boot. Default: `true`. */
  readonly migrate?: boolean;
  /** Whether to `LISTEN` for new jobs. Polling alone is correct, only slower to notice them. Default: `true`. */
  readonly listen?: boolean;
  /** How often to look for work that no notification announced; at least five times per lease. Default: 1,000. */
  readonly pollIntervalMs?: number;
}

const secret = (expected: string, accepts: (value: unknown) => boolean): Rule => ({
  ...rule(expected, accepts),
  secret: true,
});

/** Making a client reads the URL as every later connection will, and connects to nothing. */
function isReadableUrl(value: unknown): boolean {
  try {
    return typeof value === 'string' && /^postgres(ql)?:\/\//.test(value) && Boolean(new pg.Client(value));
  } catch {
    return false;
  }
}

const rules: Rules<PostgresDriverOptions> = {
  connectionString: secret(
    'a postgres:// URL, with its password percent-encoded and any certificate files that it names in place',
    isReadableUrl,
  ),
  pool: secret('a pg Pool', (value) => 'totalCount' in Object(value)),
  kysely: secret('a Kysely instance, not a transaction', (value) => Object(value).isTransaction === false),
  schema: rule(
    'a name of up to 63 letters, digits and underscores',
    (value) => typeof value === 'string' && /^[A-Za-z_]\w{0,62}$/.test(value),
  ),
  migrate: flag,
  listen: flag,
  pollIntervalMs: integer(10),
};

/** Lent objects say nothing reliable about their server, so each stands for itself. */
const lentLocations = new WeakMap<object, string>();

function locationOf(source: string | object): string {
  if (typeof source === 'string') return source.replace(/^\w+:\/\/(.*@)?/, '').replace(/\?.*/, '');
  if (!lentLocations.has(source)) lentLocations.set(source, randomUUID());
  return lentLocations.get(source) as string;
}

/**
 * Stores jobs on a Postgres server. Nothing connects until a queue uses it.
 * @throws InvalidOptionError for a bad or unknown option.
 */
export function postgresDriver(options: PostgresDriverOptions): DatabaseStore {
  checkOptions('postgresDriver', options, rules);
  const { connectionString, pool, kysely, ...settings } = options ?? {};
  const [source, ...surplus] = [connectionString, pool, kysely].filter((given) => given !== undefined);
  if (!source || surplus.length > 0) {
    const given = source ? 'more than one' : 'none';
    throw new InvalidOptionError(`postgresDriver: give one of connectionString, pool and kysely, but got ${given}`);
  }
  return {
    location: `${locationOf(source)}#${settings.schema ?? DEFAULT_SCHEMA}`,
    createDriver(context) {
      const transport = kysely ? kyselyTransport(kysely) : new PoolTransport(source as string | PostgresPool);
      return new KyselyDriver(transport, settings, context);
    },
  };
}

/**
 * The SQL that creates or upgrades the queue's schema, for those who apply it by hand. It is safe to run again.
 * @throws InvalidOptionError for a bad schema name.
 */
export function migrationSql(options: Pick<PostgresDriverOptions, 'schema'> = {}): string {
  checkOptions('migrationSql', options, { schema: rules.schema });
  return migrationScript(options.schema ?? DEFAULT_SCHEMA);
}
