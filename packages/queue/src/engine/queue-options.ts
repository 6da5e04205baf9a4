import type { DatabaseStore } from '../driver/contract.js';
import type { RedisConnection } from '../driver/redis-options.js';
import type { QueueBackoffOptions } from '../jobs/backoff.js';
import { attemptRules, type QueueRateLimiterOptions, retention, runRules, storedName } from '../jobs/job-options.js';
import { check, either, flag, integer, isObject, listOf, oneOf, type Rules, rule } from '../jobs/rules.js';

/** The options that a queue has with fluo and without it. */
export interface QueueOptions {
  /**
   * `auto` uses Redis while it is usable and the database otherwise. `bullmq` insists on Redis, which must
   * answer at boot. `database` makes no connection to Redis. Default: `auto`.
   */
  readonly driver?: 'auto' | 'bullmq' | 'database';
  /** A URL, ioredis options, or a client to duplicate. Default: with fluo, the client of `RedisModule`. */
  readonly redis?: RedisConnection;
  /** `postgresDriver(...)` or `embeddedDriver(...)` from `@fluojs/queue-db`. Default: none. */
  readonly database?: DatabaseStore;
  /** `false` for a process that only enqueues, or the names of the queues to work. Default: `true`. */
  readonly runWorkers?: boolean | readonly string[];
  /** The first part of every Redis key. Default: `bull`. */
  readonly prefix?: string;
  /** Default: 1, or 3 for jobs of `QueuePort`. */
  readonly defaultAttempts?: number;
  /** Default: none, or exponential from 1 s for jobs of `QueuePort`. */
  readonly defaultBackoff?: QueueBackoffOptions;
  /** Default: 1. */
  readonly defaultConcurrency?: number;
  /** Default: no limit. */
  readonly defaultRateLimiter?: QueueRateLimiterOptions;
  /** How many records per job name inspection can show, or `false` for no bound. Dead jobs stay. Default: 1,000. */
  readonly defaultDeadLetterMaxEntries?: number | false;
  /** How long running jobs get to finish at shutdown before they are aborted and given back. Default: 30,000. */
  readonly workerShutdownTimeoutMs?: number;
  /** A job whose process died can run elsewhere within 1.25 times this. Default: 20,000. */
  readonly leaseMs?: number;
  /** A job is dead once at least this many processes have died with it, the last while running it. Default: 3. */
  readonly maxCrashes?: number;
  /** How long an enqueue waits for a store before it rejects. Default: 5,000. */
  readonly enqueueTimeoutMs?: number;
  /** Larger payloads are refused. Default: 16 MiB. */
  readonly maxPayloadBytes?: number;
  /** How long completed jobs stay in the store. Default: 0. */
  readonly keepCompletedMs?: number;
  /** How long dead jobs stay in the store. Default: `Infinity`. */
  readonly keepFailedMs?: number;
}

const defaults = {
  driver: 'auto',
  runWorkers: true,
  prefix: 'bull',
  defaultConcurrency: 1,
  defaultDeadLetterMaxEntries: 1000,
  workerShutdownTimeoutMs: 30_000,
  leaseMs: 20_000,
  maxCrashes: 3,
  enqueueTimeoutMs: 5000,
  maxPayloadBytes: 16 * 1024 * 1024,
  keepCompletedMs: 0,
  keepFailedMs: Number.POSITIVE_INFINITY,
} satisfies QueueOptions;

export type QueueSettings = QueueOptions & Required<Pick<QueueOptions, keyof typeof defaults>>;

export function withDefaults(options: QueueOptions): QueueSettings {
  return { ...defaults, ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) };
}

const isRedisUrl = (value: unknown): boolean =>
  typeof value === 'string' && /^rediss?:\/\//.test(value) && URL.canParse(value);

export const queueOptionRules: Rules<QueueOptions> = {
  driver: oneOf('auto', 'bullmq', 'database'),
  redis: {
    ...rule(
      'a redis:// or rediss:// URL, ioredis options or a client',
      (value) => isRedisUrl(value) || isObject(value),
    ),
    secret: true,
  },
  database: {
    ...rule(
      'the result of postgresDriver() or embeddedDriver()',
      (value) => isObject(value) && 'createDriver' in value,
    ),
    secret: true,
  },
  runWorkers: either(flag, listOf(storedName)),
  prefix: rule('a non-empty string without spaces', (value) => typeof value === 'string' && /^\S+$/.test(value)),
  defaultAttempts: attemptRules.attempts,
  defaultBackoff: attemptRules.backoff,
  defaultConcurrency: runRules.concurrency,
  defaultRateLimiter: runRules.rateLimiter,
  defaultDeadLetterMaxEntries: either(integer(1), oneOf(false)),
  workerShutdownTimeoutMs: integer(0),
  leaseMs: integer(100),
  maxCrashes: integer(1),
  enqueueTimeoutMs: integer(1),
  maxPayloadBytes: integer(2, 128 * 1024 * 1024),
  keepCompletedMs: retention,
  keepFailedMs: retention,
};

/**
 * Turns `QUEUE_DRIVER`, `REDIS_URL` and `DATABASE_URL` into options. An empty variable counts as unset, and
 * `DATABASE_URL` is used only if `stores.database` says how.
 * @throws InvalidOptionError naming the variable that is wrong.
 */
export function queueOptionsFromEnv(
  env: Readonly<Record<string, string | undefined>>,
  stores: { readonly database?: (url: string) => DatabaseStore } = {},
): Pick<QueueOptions, 'driver' | 'redis' | 'database'> {
  const [driver, redis, databaseUrl] = [env.QUEUE_DRIVER, env.REDIS_URL, env.DATABASE_URL].map((raw) => raw?.trim());
  if (driver) check('queueOptionsFromEnv', 'QUEUE_DRIVER', driver, queueOptionRules.driver);
  if (redis)
    check('queueOptionsFromEnv', 'REDIS_URL', redis, {
      ...queueOptionRules.redis,
      expected: 'a redis:// or rediss:// URL',
    });
  return {
    ...(driver && { driver: driver as QueueOptions['driver'] }),
    ...(redis && { redis }),
    ...(databaseUrl && stores.database && { database: stores.database(databaseUrl) }),
  };
}
