import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createQueue, QueueLifecycleService, QueueModule } from '@fluojs/queue';
import { embeddedDriver, postgresDriver } from '@fluojs/queue-db';
import { RedisModule } from '@fluojs/redis';
import { bootstrapApplication, defineModule } from '@fluojs/runtime';
import { afterAll, onTestFinished, vi } from 'vitest';
import { available, sharedPostgresUrl, sharedRedisUrl, uniqueName } from '../../../../tooling/servers/for-tests.js';

/** Stops a server when the test ends. */
export async function owned(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

export const moduleOf = (definition) => defineModule(class TestModule {}, definition);

export function redisModule(options = {}, url = sharedRedisUrl()) {
  const { hostname, port } = new URL(url);
  return RedisModule.forRoot({ host: hostname, port: Number(port), ...options });
}

/** Creating an embedded database takes seconds and copying one does not, so each test file creates one. */
async function embeddedCopies() {
  const folder = mkdtempSync(join(tmpdir(), 'fluo-queue-embedded-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const original = join(folder, 'original');
  const queue = createQueue({ database: embeddedDriver({ dataDir: original }), logger: { ...console, log() {} } });
  await queue.start();
  await queue.stop();
  return () => {
    const dataDir = join(folder, uniqueName());
    cpSync(original, dataDir, { recursive: true });
    return embeddedDriver({ dataDir });
  };
}

/** A database that no other test uses: a new schema, or embedded Postgres where there is no server. */
export const freshDatabase = available('postgres')
  ? () => postgresDriver({ connectionString: sharedPostgresUrl(), schema: uniqueName() })
  : await embeddedCopies();

/** For each store, `fresh()` gives the modules and queue options that put an application on an empty one. */
export const stores = [
  { driver: 'database', fresh: () => ({ imports: [], options: { database: freshDatabase() } }) },
  ...(available('redis')
    ? [{ driver: 'bullmq', fresh: () => ({ imports: [redisModule()], options: { prefix: uniqueName() } }) }]
    : []),
];

/** Boots an application that closes with the test. `logs` has a line for each thing it logged. */
export async function boot(root, bootstrapOptions = {}) {
  const logs: string[] = [];
  const record = (level) => (message) => void logs.push(`${level}: ${message}`);
  const logger = { log: record('log'), warn: record('warn'), error: record('error'), debug() {} };
  const rootModule = typeof root === 'function' ? root : moduleOf(root);
  const app = await bootstrapApplication({ rootModule, logger, ...bootstrapOptions });
  onTestFinished(() => app.close());
  return { app, logs };
}

/** Boots an application with one default registration on `store`. Everything else in `root` is the root module's. */
export async function bootQueue(store, { options = {}, imports = [], ...root } = {}, bootstrapOptions = {}) {
  const queueModule = QueueModule.forRoot({ ...store.options, ...options });
  const booted = await boot({ ...root, imports: [...store.imports, queueModule, ...imports] }, bootstrapOptions);
  return { ...booted, queue: await booted.app.get(QueueLifecycleService) };
}

/** Resolves with the details of the next `count` events. Call it before the action that causes them. */
export function nextEvents(queue, event, count = 1) {
  return new Promise((resolve) => {
    const seen = [];
    queue.on(event, (details) => seen.push(details) === count && resolve([...seen]));
  });
}

/** Enqueues a job and resolves with what its handler returned. */
export async function resultOf(queue, job) {
  const completed = nextEvents(queue, 'completed');
  await queue.enqueue(job);
  return (await completed)[0].result;
}

/** A promise that the test resolves by calling `open`. */
export function gate() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const eventually = (assertion) => vi.waitFor(assertion, { timeout: 15_000, interval: 10 });

/** The three words of a snapshot, such as `started, ready, healthy`. */
export function statusOf(queue) {
  const { details, readiness, health } = queue.createPlatformStatusSnapshot();
  return `${details.lifecycleState}, ${readiness.status}, ${health.status}`;
}
