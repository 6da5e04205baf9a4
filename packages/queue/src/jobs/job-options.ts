import type { StandardSchemaV1 } from '@standard-schema/spec';
import { MAX_DELAY_MS, type QueueBackoffOptions } from './backoff.js';
import { cronExpression, timeZone } from './cron.js';
import { InvalidOptionError } from './errors.js';
import {
  between,
  callable,
  checkOptions,
  either,
  integer,
  isObject,
  oneOf,
  type Rules,
  required,
  rule,
  shape,
} from './rules.js';

/** A job class. Handlers get an instance of it, though its constructor is not called again. */
export type QueueJobType<Job extends object = object> = new (...args: never[]) => Job;

/** The options that a job class, the module and a single call can each set. The call wins, then the class. */
interface AttemptOptions {
  /** How many times the job may run and fail before it is dead. Default: 1. */
  readonly attempts?: number;
  /** The wait between attempts. Default: none. */
  readonly backoff?: QueueBackoffOptions;
  /** From -100 to 100; lower runs first. Default: 0. */
  readonly priority?: number;
}

/** How a job class is stored. These are fixed for each job when it is enqueued. */
export interface QueueJobOptions extends AttemptOptions {
  /** The name under which jobs are stored. Default: the class name, which must be longer than two characters. */
  readonly jobName?: string;
  /** Several job names may share one queue. Default: the job name. */
  readonly queue?: string;
  /** Any Standard Schema. It checks the payload at enqueue and before `handle`, and never changes it. */
  readonly schema?: StandardSchemaV1;
}

/** At most `max` jobs start in each window of `duration` milliseconds, across all processes. */
export interface QueueRateLimiterOptions {
  /** A whole number of jobs, from 1. Required. */
  readonly max: number;
  /** Milliseconds. Required. */
  readonly duration: number;
}

/** Enqueues one job per cron tick, however many processes declare it. */
export interface QueueScheduleOptions<Job = object> {
  /** Five fields, or six with seconds first. */
  readonly cron: string;
  /** An IANA time zone. Default: `UTC`. */
  readonly timezone?: string;
  /** After downtime, `latest` runs the newest missed tick and `none` runs none. Default: `latest`. */
  readonly catchUp?: 'latest' | 'none';
  /** Makes each tick's job. Default: the job class, constructed with no arguments. */
  readonly job?: () => Job;
}

/** How this process runs a job class. */
export interface QueueRunOptions<Job = object> {
  /** Jobs of the queue that run at once in each process. Default: 1. */
  readonly concurrency?: number;
  /** Default: no limit. */
  readonly rateLimiter?: QueueRateLimiterOptions;
  /** A run that takes longer has its signal aborted and fails. Default: no limit. */
  readonly timeoutMs?: number;
  /** Default: none. */
  readonly schedule?: QueueScheduleOptions<Job>;
  /** How long completed jobs stay in the store. Default: the module's setting. */
  readonly keepCompletedMs?: number;
  /** How long dead jobs stay in the store. Default: the module's setting. */
  readonly keepFailedMs?: number;
}

/** The options of `@QueueWorker`. If the job class has `@QueueJob`, job options go there instead. */
export interface QueueWorkerOptions<Job = object> extends QueueJobOptions, QueueRunOptions<Job> {}

/** A Kysely transaction, or a pg client on which the caller has run `BEGIN`. */
export type QueueTransaction =
  { readonly isTransaction: boolean } | { query(text: string, values: unknown[]): Promise<unknown> };

/** The options of one `enqueue` or `enqueueMany` call. */
export interface EnqueueOptions extends AttemptOptions {
  /** Run no sooner than this long from now. Default: 0. */
  readonly delayMs?: number;
  /** Run no sooner than this time; a past time means now. It excludes `delayMs`. */
  readonly runAt?: Date;
  /** While a job with this key is unfinished in the queue, the call stores nothing and returns that job's id. */
  readonly uniqueKey?: string;
  /**
   * Run `ms` after the last call with this key, with that call's payload and under the id it returned.
   * It excludes `uniqueKey`, `delayMs` and `runAt`.
   */
  readonly debounce?: { readonly key: string; readonly ms: number };
  /** The job exists if and only if this transaction commits. It needs a Postgres server as `database`. */
  readonly transaction?: QueueTransaction;
}

const storable = (value: unknown, maxLength: number): value is string =>
  typeof value === 'string' && value.length <= maxLength && /^\P{Cc}+$/u.test(value) && value.isWellFormed();

// BullMQ separates the parts of its keys with ':', and names must work on every store.
export const storedName = rule(
  "a name of 1 to 200 characters, without ':', control characters or surrounding spaces",
  (value) => storable(value, 200) && !value.includes(':') && value === value.trim(),
);

const key = rule('a string of 1 to 500 characters, without control characters', (value) => storable(value, 500));

export const delay = between(0, MAX_DELAY_MS);

export const retention = either(delay, oneOf(Number.POSITIVE_INFINITY));

export const attemptRules: Rules<AttemptOptions> = {
  attempts: integer(1),
  backoff: shape<QueueBackoffOptions>({
    type: oneOf('fixed', 'exponential'),
    delayMs: delay,
    maxDelayMs: delay,
    jitter: between(0, 1),
  }),
  priority: integer(-100, 100),
};

export const jobRules: Rules<QueueJobOptions> = {
  ...attemptRules,
  jobName: storedName,
  queue: storedName,
  schema: rule('a Standard Schema', (value) => '~standard' in Object(value)),
};

export const runRules: Rules<QueueRunOptions> = {
  concurrency: integer(1),
  rateLimiter: shape<QueueRateLimiterOptions>({ max: required(integer(1)), duration: required(integer(1)) }),
  timeoutMs: integer(1),
  schedule: shape<QueueScheduleOptions>({
    cron: required(cronExpression),
    timezone: timeZone,
    catchUp: oneOf('latest', 'none'),
    job: callable,
  }),
  keepCompletedMs: retention,
  keepFailedMs: retention,
};

const enqueueRules: Rules<EnqueueOptions> = {
  ...attemptRules,
  delayMs: delay,
  runAt: rule('a valid Date within 100 years', (value) => value instanceof Date && +value - Date.now() <= MAX_DELAY_MS),
  uniqueKey: key,
  debounce: shape<EnqueueOptions['debounce'] & object>({ key: required(key), ms: required(integer(1, MAX_DELAY_MS)) }),
  transaction: {
    ...rule(
      'a Kysely transaction or a pg client',
      (value) => isObject(value) && ('isTransaction' in value || typeof value.query === 'function'),
    ),
    secret: true,
  },
};

const exclusiveOptions = [
  ['delayMs', 'runAt'],
  ['debounce', 'uniqueKey'],
  ['debounce', 'delayMs'],
  ['debounce', 'runAt'],
] as const;

export function checkEnqueueOptions(options: EnqueueOptions | undefined): void {
  if (options === undefined) return;
  checkOptions('enqueue', options, enqueueRules);
  for (const [one, other] of exclusiveOptions) {
    if (options[one] !== undefined && options[other] !== undefined) {
      throw new InvalidOptionError(`enqueue: ${one} and ${other} exclude each other; give only one`);
    }
  }
}
