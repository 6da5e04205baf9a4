import { type CreateQueueOptions, createQueue, QueueWorker } from '@fluojs/queue/standalone';
import { embeddedDriver, postgresDriver } from '@fluojs/queue-db';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { available, sharedPostgresUrl, sharedRedisUrl, uniqueName } from '../../../../tooling/servers/for-tests.js';
import { startPgBouncer, startPostgres } from '../../../../tooling/servers/index.js';

export const silent = { log() {}, warn() {}, error() {} };

export function recordingLogger() {
  const lines: string[] = [];
  const record = (line: string) => void lines.push(line);
  return { lines, log: record, warn: record, error: record };
}

/** A promise with its resolver, for a test to wait on or to hold a handler with. */
export function signal<Value = void>() {
  let fire!: (value: Value) => void;
  const fired = new Promise<Value>((resolve) => {
    fire = resolve;
  });
  return { fired, fire };
}

export const eventually = <Value>(read: () => Value | Promise<Value>) =>
  expect.poll(read, { timeout: 20_000, interval: 20 });

/** Resolves with the next `count` events. */
export function nextEvents(queue, event, count = 1) {
  const seen = [];
  return new Promise<typeof seen>((resolve) => {
    const stop = queue.on(event, (details) => {
      if (seen.push(details) < count) return;
      stop();
      resolve(seen);
    });
  });
}

/** A job class and a worker for it, under a name that no other test uses. */
export function defineWork(handle, options = {}) {
  const jobName = options.jobName ?? uniqueName();
  class Job {
    constructor(readonly value?: unknown) {}
  }
  @QueueWorker(Job, { jobName, ...options })
  class Worker {
    handle(job: Job, context) {
      return handle(job.value, context, job);
    }
  }
  return { Job, jobName, queueName: options.queue ?? jobName, worker: new Worker() };
}

const schemaOn = (connectionString: string) => postgresDriver({ connectionString, schema: uniqueName() });

/** Each gives the options that select it, and what to do when the file's tests are over. */
const stores = {
  bullmq: { needs: ['redis'], open: async () => ({ options: { redis: sharedRedisUrl(), prefix: uniqueName() } }) },
  postgres: { needs: ['postgres'], open: async () => ({ options: { database: schemaOn(sharedPostgresUrl()) } }) },
  embedded: { needs: [], open: async () => ({ options: { database: embeddedDriver({ memory: true }) } }) },
  pgbouncer: {
    needs: ['postgres', 'pgbouncer'],
    async open() {
      const postgres = await startPostgres({ settings: { fsync: 'off' } });
      const pooler = await startPgBouncer(postgres);
      return { options: { database: schemaOn(pooler.url) }, close: () => pooler.stop().then(() => postgres.stop()) };
    },
  },
  failover: {
    needs: ['redis', 'postgres'],
    open: async () => ({
      options: { redis: sharedRedisUrl(), prefix: uniqueName(), database: schemaOn(sharedPostgresUrl()) },
    }),
  },
} as const;

export interface StoreUnderTest {
  name: keyof typeof stores;
  /** A queue on this store, not started, that stops when the test ends. Each one stands for a process. */
  create(options?: CreateQueueOptions): ReturnType<typeof createQueue>;
  start(options?: CreateQueueOptions): Promise<ReturnType<typeof createQueue>>;
}

/** Runs the same suites on one store. Tests share it, and keep apart by their job names. */
export function describeStore(name: keyof typeof stores, suites: Record<string, (store: StoreUnderTest) => void>) {
  describe.runIf(available(...stores[name].needs))(name, () => {
    let opened: Awaited<ReturnType<(typeof stores)[typeof name]['open']>>;
    let keeper: ReturnType<typeof createQueue>;
    beforeAll(async () => {
      opened = await stores[name].open();
      // An in-memory database lasts only while some queue has it open.
      keeper = createQueue({ ...opened.options, logger: silent });
      await keeper.start();
    });
    afterAll(async () => {
      await keeper.stop();
      await opened.close?.();
    });

    const create = (options = {}) => {
      const queue = createQueue({ logger: silent, workerShutdownTimeoutMs: 200, ...opened.options, ...options });
      onTestFinished(() => queue.stop());
      return queue;
    };
    const start = async (options) => {
      const queue = create(options);
      await queue.start();
      return queue;
    };
    for (const [topic, suite] of Object.entries(suites)) describe(topic, () => suite({ name, create, start }));
  });
}

export async function countsOf(queue, queueName: string) {
  return (await queue.stats()).queues.find((stats) => stats.queue === queueName)?.counts;
}

export const NONE = { waiting: 0, delayed: 0, active: 0, completed: 0, dead: 0 };

export const range = (length: number) => Array.from({ length }, (_, index) => index);

export const aborted = (abortSignal: AbortSignal) =>
  new Promise((resolve) => abortSignal.addEventListener('abort', () => resolve(abortSignal.reason)));
