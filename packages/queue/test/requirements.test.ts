// Promises of the manual that no suite on a single topic holds.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as api from '@fluojs/queue';
import { createQueue, QueueJob, QueueWorker } from '@fluojs/queue';
import { embeddedDriver, postgresDriver } from '@fluojs/queue-db';
import { Queue as BullQueue, Worker as BullWorker } from 'bullmq5';
import { describe, expect, it, onTestFinished } from 'vitest';
import { available, sharedPostgresUrl, sharedRedisUrl, uniqueName } from '../../../tooling/servers/for-tests.js';
import { startProxy, startRedis } from '../../../tooling/servers/index.js';
import manifest from '../package.json' with { type: 'json' };
import { defineWork, eventually, nextEvents, range, recordingLogger, silent } from './conformance/harness.js';
import { closedAfterTest, fail, onSharedRedis } from './redis/support.js';

function queueOn(options) {
  const queue = createQueue({ logger: silent, ...options });
  onTestFinished(() => queue.stop());
  return queue;
}

async function started(options) {
  const queue = queueOn(options);
  await queue.start();
  return queue;
}

async function owned(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

const freshSchema = (options = {}) =>
  postgresDriver({ connectionString: sharedPostgresUrl(), schema: uniqueName(), ...options });

describe('the package', () => {
  it('asks for Node 20', () => {
    expect(manifest.engines.node).toBe('>=20');
  });

  it('exports the module and its tokens, and no way to assemble its providers by hand', () => {
    const names = Object.keys(api);
    expect(names).toEqual(
      expect.arrayContaining([
        'QueueModule',
        'QueueLifecycleService',
        'QueueWorker',
        'QUEUE',
        'getQueueToken',
        'getQueueLifecycleServiceToken',
        'createQueuePlatformStatusSnapshot',
      ]),
    );
    expect(names.filter((name) => /provider|host|registration/i.test(name))).toEqual([]);
  });
});

describe.each([
  { binary: 'redis', fresh: () => ({ redis: sharedRedisUrl(), prefix: uniqueName() }) },
  { binary: 'postgres', fresh: () => ({ database: freshSchema() }) },
])('on $binary', ({ binary, fresh }) => {
  const onStore = it.runIf(available(binary));

  onStore('a processor is found by its queue and its name together', async () => {
    const queue = queueOn(fresh());
    const addresses = [
      ['mail', 'digest'],
      ['mail', 'reset'],
      ['push', 'digest'],
    ];
    for (const address of addresses) queue.processors.register(...address, () => address);
    expect(() => queue.processors.register('mail', 'reset', () => {})).toThrow('mail:reset');
    await queue.start();

    for (const address of addresses) {
      const completed = nextEvents(queue, 'completed');
      await queue.port.enqueue(...address, undefined);
      expect(await completed).toMatchObject([{ result: address }]);
    }
  });

  onStore("a failing job of the port waits 1 s and 2 s, is dead, and counts in the port's health", async () => {
    const queue = queueOn(fresh());
    const runs = [];
    queue.processors.register('mail', 'digest', (payload) => runs.push({ payload, at: Date.now() }) && fail());
    await queue.start();
    const dead = nextEvents(queue, 'dead');

    const id = await queue.port.enqueue('mail', 'digest', undefined);
    await queue.port.enqueue('mail', 'digest', 'tomorrow', { delayMs: 86_400_000 });
    await dead;

    expect(runs.map(({ payload }) => payload)).toEqual([null, null, null]);
    expect(runs[1].at - runs[0].at).toBeGreaterThanOrEqual(999);
    expect(runs[2].at - runs[1].at).toBeGreaterThanOrEqual(1999);
    expect((await queue.inspectDeadLetters('digest', { queue: 'mail' })).records).toMatchObject([{ jobId: id }]);
    expect(await queue.port.health()).toMatchObject({ depth: 1, dlqDepth: 1, healthy: true });
  });

  onStore('a fixed backoff waits as long before every retry', async () => {
    const starts = [];
    const backoff = { type: 'fixed', delayMs: 60 };
    const { Job, worker } = defineWork(() => starts.push(Date.now()) && fail(), { attempts: 12, backoff });
    const queue = await started({ ...fresh(), workers: [worker] });
    const dead = nextEvents(queue, 'dead');

    await queue.enqueue(new Job());
    // If the waits doubled, they would outlast the test.
    await dead;

    expect(starts).toHaveLength(12);
    expect(Math.min(...starts.slice(1).map((at, index) => at - starts[index]))).toBeGreaterThanOrEqual(59);
  });

  onStore('a job outlives the queue that stored it', () => expectAJobToOutliveItsQueue(fresh()));
});

async function expectAJobToOutliveItsQueue(store) {
  const { Job, worker } = defineWork((value) => value);
  const before = await started({ ...store, workers: [worker], runWorkers: false });
  const id = await before.enqueue(new Job('kept'));
  await before.stop();

  const after = queueOn({ ...store, workers: [worker] });
  const completed = nextEvents(after, 'completed');
  await after.start();
  expect(await completed).toMatchObject([{ id, result: 'kept' }]);
}

it('a job in an embedded folder outlives the queue that stored it', async () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'fluo-queue-restart-'));
  onTestFinished(() => rmSync(dataDir, { recursive: true }));
  await expectAJobToOutliveItsQueue({ database: embeddedDriver({ dataDir }) });
});

describe.runIf(available('postgres'))('on Postgres alone', () => {
  it('the default poll finds a job whose holder stopped renewing its lease, with no attempt used', async () => {
    const database = freshSchema({ listen: false });
    const { Job, worker, jobName } = defineWork((_, { attempt }) => attempt);
    const queue = queueOn({ database, workers: [worker] });
    const id = await queue.enqueue(new Job());
    const holder = database.createDriver({ logger: silent, leaseMs: 500, deadLetterMaxEntries: 1 });
    onTestFinished(() => holder.close());
    const source = holder.subscribe({ queue: jobName, names: [jobName], onWork() {} });
    await eventually(() => source.claim(1)).toMatchObject([{ id }]);
    source.close();

    const completed = nextEvents(queue, 'completed');
    await queue.start();

    expect(await completed).toMatchObject([{ id, result: 1 }]);
  });
});

describe.runIf(available('redis', 'postgres'))('auto boots on the database, with a warning, when Redis', () => {
  async function silentRedis() {
    const proxy = await owned(startProxy(Number(new URL(sharedRedisUrl()).port)));
    proxy.swallow();
    return proxy.route(sharedRedisUrl());
  }
  const lockedRedis = async () => (await owned(startRedis({ args: ['--requirepass', uniqueName()] }))).url;

  it.each([
    ['accepts connections and never answers', silentRedis],
    ['wants a password that was not given', lockedRedis],
  ])('%s', async (_, redisUrl) => {
    const logger = recordingLogger();
    const queue = await started({ redis: await redisUrl(), database: freshSchema(), logger });

    expect(await queue.health()).toMatchObject({ driver: 'database', healthy: true });
    expect(logger.lines).toContainEqual(expect.stringContaining('Redis unreachable; falling back'));
  });
});

describe.runIf(available('redis'))('on Redis alone', () => {
  it('the dead-letter list holds 1,000 records by default', async () => {
    const { create, redis } = onSharedRedis('bull');
    const { Job, worker, jobName } = defineWork(fail, { concurrency: 100 });
    const queue = create({ workers: [worker] });
    const dead = nextEvents(queue, 'dead', 1005);
    await queue.start();

    await queue.enqueueMany(range(1005).map(() => new Job()));
    await dead;

    expect(await redis.llen(`fluo:queue:dead-letter:${jobName}`)).toBe(1000);
  });

  it('inspection rejects once Redis is gone, rather than show nothing', async () => {
    const redis = await owned(startRedis());
    const queue = await started({ redis: redis.url });
    await redis.kill();

    await expect(queue.inspectDeadLetters('anything')).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
  });

  it('a BullMQ queue with several job names is taken over as it is', async () => {
    const { create, bullOptions } = onSharedRedis();
    const old = closedAfterTest(new BullQueue('media', bullOptions));
    await old.add('transcode', { at: new Date(0) });
    await old.add('caption', { language: 'ko' }, { jobId: 'chosen' });
    @QueueJob({ queue: 'media', jobName: 'transcode' })
    class Transcode {}
    @QueueJob({ queue: 'media', jobName: 'caption' })
    class Caption {}
    const workers = [Transcode, Caption].map((Job) => {
      @QueueWorker(Job)
      class EchoWorker {
        handle = (job) => job;
      }
      return new EchoWorker();
    });
    const queue = create({ workers });
    const completed = nextEvents(queue, 'completed', 2);

    await queue.start();

    const [first, second] = await completed;
    expect(first.result).toStrictEqual(Object.assign(new Transcode(), { at: '1970-01-01T00:00:00.000Z' }));
    expect(second).toMatchObject({ id: 'chosen', result: expect.any(Caption) });
  });

  it('completed jobs that BullMQ left behind are deleted under the default retention', async () => {
    const { create, bullOptions } = onSharedRedis();
    const { worker, jobName } = defineWork(() => {});
    const old = closedAfterTest(new BullQueue(jobName, bullOptions));
    const oldWorker = closedAfterTest(new BullWorker(jobName, async () => {}, bullOptions));
    await old.add(jobName, {});
    await eventually(() => old.getCompletedCount()).toBe(1);
    await oldWorker.close();

    await create({ workers: [worker] }).start();

    await eventually(() => old.getCompletedCount()).toBe(0);
  });
});
