// Writes what this version stores, in a folder named after it. Run it once for each release that changes the format:
// npx tsx packages/queue/test/stored-format/write-fixture.ts
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createQueue, NonRetryableError, type QueueOptions } from '@fluojs/queue/standalone';
import { postgresDriver } from '@fluojs/queue-db';
import { Redis } from 'ioredis';
import { postgresTool } from '../../../../tooling/servers/binaries.js';
import { startPostgres, startRedis } from '../../../../tooling/servers/index.js';
import manifest from '../../package.json' with { type: 'json' };
import { Parcel, workers } from './jobs.js';

/** Leaves a job in every state, and calls `dump` while one is running. */
async function capture(options: QueueOptions, dump: () => Promise<string>): Promise<string> {
  let onBlocked: () => void;
  const blocked = new Promise<void>((resolve) => (onBlocked = resolve));
  const queue = createQueue({
    ...options,
    leaseMs: 1000,
    keepCompletedMs: 3_600_000,
    workerShutdownTimeoutMs: 0,
    logger: { log() {}, warn() {}, error() {} },
    workers: workers(async ({ label }, { progress }) => {
      if (label === 'completed') return { delivered: true };
      if (label === 'dead') throw new NonRetryableError('No such street');
      if (label === 'retried') throw new Error('Nobody home');
      await progress(50);
      onBlocked();
      return new Promise(() => {});
    }),
  });
  const next = (event: 'completed' | 'failed', jobName: string) =>
    new Promise((resolve) => queue.on(event, (details) => details.jobName === jobName && resolve(details)));
  await Promise.all([next('completed', 'sweep'), queue.start()]);
  await queue.pause('sweep');
  await Promise.all([next('completed', 'parcel'), queue.enqueue(new Parcel('completed'))]);
  await Promise.all([next('failed', 'parcel'), queue.enqueue(new Parcel('dead'))]);
  await Promise.all([
    next('failed', 'parcel'),
    queue.enqueue(new Parcel('retried'), { priority: 5, backoff: { delayMs: 500 } }),
  ]);
  await Promise.all([blocked, queue.enqueue(new Parcel('active'))]);
  await queue.enqueue(new Parcel('waiting'), { priority: 10 });
  await queue.enqueue(new Parcel('urgent'), { priority: -10, uniqueKey: 'only-one' });
  await queue.enqueue(new Parcel('debounced'), { priority: 20, debounce: { key: 'latest', ms: 500 } });
  await queue.enqueue(new Parcel('delayed'), { runAt: new Date('2099-01-01T00:00:00Z') });
  await queue.pause(Parcel);
  // Stack traces would otherwise record where this clone lies.
  return (await dump().finally(() => queue.stop())).replaceAll(`${process.cwd()}/`, '');
}

/** The commands that rebuild every key. Those that expire, such as locks, would be gone by the time they are read. */
async function dumpRedis(redis: Redis): Promise<string> {
  const rebuild = {
    string: async (key: string) => [['set', key, await redis.get(key)]],
    hash: async (key: string) => [['hset', key, ...Object.entries(await redis.hgetall(key)).flat()]],
    list: async (key: string) => [['rpush', key, ...(await redis.lrange(key, 0, -1))]],
    set: async (key: string) => [['sadd', key, ...(await redis.smembers(key))]],
    zset: async (key: string) => [['zadd', key, ...(await redis.zrange(key, 0, -1, 'WITHSCORES')).reverse()]],
    stream: async (key: string) => (await redis.xrange(key, '-', '+')).map((entry) => ['xadd', key, ...entry.flat()]),
  };
  const commands = [];
  for (const key of (await redis.keys('*')).sort()) {
    if ((await redis.pttl(key)) === -1) commands.push(...(await rebuild[await redis.type(key)](key)));
  }
  return commands.map((command) => `${JSON.stringify(command)}\n`).join('');
}

async function dumpPostgres(url: string): Promise<string> {
  const dump = execFileSync(postgresTool('pg_dump'), ['--column-inserts', '--no-owner', url], { encoding: 'utf8' });
  // Only the statements stay: psql's own commands and this server's settings would not load everywhere.
  return dump.replace(/^(--|\\|SET |SELECT pg_catalog|ALTER .* SET COMPRESSION).*\n/gm, '').replace(/\n{3,}/g, '\n\n');
}

const folder = new URL(`${manifest.version}/`, import.meta.url);
mkdirSync(folder, { recursive: true });
const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
const client = new Redis(redis.url);
try {
  const database = postgresDriver({ connectionString: postgres.url });
  writeFileSync(new URL('postgres.sql', folder), await capture({ database }, () => dumpPostgres(postgres.url)));
  writeFileSync(new URL('redis.jsonl', folder), await capture({ redis: redis.url }, () => dumpRedis(client)));
} finally {
  client.disconnect();
  await Promise.all([postgres.stop(), redis.stop()]);
}
