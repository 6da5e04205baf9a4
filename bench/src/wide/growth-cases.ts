import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { embeddedDriver } from '@fluojs/queue-db';
import pg from 'pg';
import { openThroughFluo, openThroughPort } from './doors.js';
import { enqueueAndDrain, enqueueWith, type Variation } from './enqueue-and-drain.js';
import { reads } from './reads.js';
import { type Case, onBoth, type Reading, type Scene } from './scene.js';

const USUAL = { postgres: 10_000, redis: 2000 };

const varied = (title: string, variation: Variation, sizes: Case['sizes'] = USUAL): Case => ({
  title,
  sizes,
  run: (scene) => enqueueAndDrain(scene, variation),
});

async function embedded(scene: Scene): Promise<Reading[]> {
  const dataDir = await mkdtemp(join(tmpdir(), 'fluo-queue-bench-'));
  const options = { database: embeddedDriver({ dataDir }) };
  return enqueueAndDrain(scene, { options }).finally(() => rm(dataDir, { recursive: true }));
}

function transactional(scene: Scene): Promise<Reading[]> {
  const pool = new pg.Pool({ connectionString: scene.urls.postgres });
  return enqueueAndDrain(scene, {
    async enqueue({ queue, toJob }, payload) {
      const transaction = await pool.connect();
      await transaction.query('begin');
      await queue.enqueue(toJob(payload), { transaction });
      await transaction.query('commit');
      transaction.release();
    },
  }).finally(() => pool.end());
}

/** Each runs at its usual size and at ten times that. */
export const growthCases = {
  standalone: varied('standalone', {}),
  fluo: { ...varied('through fluo', { open: openThroughFluo }), needsLoader: true },
  port: varied('through QueuePort', { open: openThroughPort }),
  'both-stores': {
    title: 'both stores configured',
    sizes: { postgres: USUAL.redis },
    run: (scene) => enqueueAndDrain(scene, { options: { redis: scene.urls.redis } }),
  },
  embedded: { title: 'embedded', sizes: { postgres: 2000 }, run: embedded },
  forwarding: {
    title: 'a backlog forwarded to Redis',
    sizes: { postgres: USUAL.redis },
    run: (scene) => enqueueAndDrain(scene, { workerOptions: { redis: scene.urls.redis } }),
  },
  'payload-1kb': varied('1 KB payloads', { payloadBytes: 1000 }, { postgres: 4000, redis: 2000 }),
  'payload-100kb': varied('100 KB payloads', { payloadBytes: 100_000 }, onBoth(100)),
  'payload-5mb': varied('5 MB payloads', { payloadBytes: 5_000_000, callers: 4 }, onBoth(4)),
  queues: varied('200 queues', { queues: 200 }, onBoth(2000)),
  processes: varied('4 worker processes', { processes: 4 }),
  'network-delay': { ...varied('2 ms of network delay', {}, onBoth(2000)), networkDelayMs: 2 },
  priorities: varied('mixed priorities', { enqueue: enqueueWith(({ serial }) => ({ priority: (serial % 21) - 10 })) }),
  'unique-keys': varied(
    'unique keys',
    { enqueue: enqueueWith(({ serial }) => ({ uniqueKey: `key-${serial}` })) },
    onBoth(2000),
  ),
  transactional: { title: 'a transaction for each job', sizes: { postgres: 500 }, run: transactional },
  failing: varied('half the jobs failing', { fails: ({ serial }) => serial % 2 === 0 }, onBoth(2000)),
  kept: varied('kept results', { options: { keepCompletedMs: 3_600_000 }, result: { sent: true } }),
  // The limit is never reached, so this shows the cost of keeping it.
  'rate-limit': varied(
    'a rate limit',
    { options: { defaultRateLimiter: { max: 1_000_000, duration: 1000 } } },
    onBoth(1000),
  ),
  reads: { title: 'reads and replay', sizes: onBoth(100_000), run: reads },
} satisfies Record<string, Case>;
