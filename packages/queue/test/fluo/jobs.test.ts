import { Inject } from '@fluojs/core';
import { QUEUE, QueuePort, QueueProcessorRegistry, QueueWorker } from '@fluojs/queue';
import { REDIS_CLIENT } from '@fluojs/redis';
import { describe, expect, it } from 'vitest';
import { available } from '../../../../tooling/servers/for-tests.js';
import { startRedis } from '../../../../tooling/servers/index.js';
import { bootQueue, eventually, gate, nextEvents, owned, redisModule, resultOf, stores } from './support.js';

class Task {
  constructor(readonly label = 'task') {}

  shout() {
    return this.label.toUpperCase();
  }
}

function bootWorker(store, workerOptions, handle, options = {}) {
  @QueueWorker(Task, workerOptions)
  class TaskWorker {
    handle = handle;
  }
  return bootQueue(store, { options, providers: [TaskWorker] });
}

function fail(job) {
  throw new Error(`${job.label} failed`);
}

async function kill(queue, ...labels) {
  for (const label of labels) {
    const dead = nextEvents(queue, 'dead');
    await queue.enqueue(new Task(label));
    await dead;
  }
}

const labelsOf = ({ records }) => records.map(({ payload }) => payload.label);

describe.each(stores)('jobs on $driver', ({ driver, fresh }) => {
  it('reach the worker as instances of their class', async () => {
    const { queue } = await bootWorker(fresh(), {}, (job) => job.shout());
    expect(await resultOf(queue, new Task('quiet'))).toBe('QUIET');
  });

  it.each([
    ['the worker', { attempts: 3, backoff: { type: 'exponential', delayMs: 40 } }, { defaultAttempts: 9 }],
    ['the module', {}, { defaultAttempts: 3, defaultBackoff: { type: 'exponential', delayMs: 40 } }],
  ])('are retried as %s says', async (_, workerOptions, options) => {
    const starts = [];
    const { queue } = await bootWorker(fresh(), workerOptions, (job) => starts.push(Date.now()) && fail(job), options);
    await kill(queue, 'task');
    expect(starts).toHaveLength(3);
    expect(starts[1] - starts[0]).toBeGreaterThanOrEqual(39);
    expect(starts[2] - starts[1]).toBeGreaterThanOrEqual(79);
  });

  it('are retried with no wait when the backoff is 0', async () => {
    // At the default second a retry, these would outlast the test.
    const { queue } = await bootWorker(fresh(), { attempts: 70, backoff: { type: 'fixed', delayMs: 0 } }, fail);
    await kill(queue, 'task');
    expect((await queue.inspectDeadLetters('Task')).records).toMatchObject([{ attemptsMade: 70 }]);
  });

  it.each([
    ['the worker', { concurrency: 3 }, { defaultConcurrency: 1 }],
    ['the module', {}, { defaultConcurrency: 3 }],
  ])('run side by side up to the concurrency of %s', async (_, workerOptions, options) => {
    const release = gate();
    let running = 0;
    let peak = 0;
    const handle = async () => {
      peak = Math.max(peak, ++running);
      if (running === 3) setImmediate(release.open);
      await release.opened;
      running--;
    };
    const { queue } = await bootWorker(fresh(), workerOptions, handle, options);
    const completed = nextEvents(queue, 'completed', 8);
    await queue.enqueueMany(Array.from({ length: 8 }, () => new Task()));
    await completed;
    expect(peak).toBe(3);
  });

  it('share one rate limit between applications', async () => {
    const { imports, options } = fresh();
    const starts = [];
    const rateLimiter = { max: 2, duration: 300 };
    const note = () => starts.push(Date.now());
    const { queue } = await bootWorker({ imports, options }, { rateLimiter, concurrency: 6 }, note);
    await bootWorker({ imports: fresh().imports, options }, {}, note, { defaultRateLimiter: rateLimiter });
    const before = Date.now();
    await queue.enqueueMany(Array.from({ length: 6 }, () => new Task()));
    await eventually(() => expect(starts).toHaveLength(6));
    expect(starts[5] - before).toBeGreaterThanOrEqual(590);
  });

  it('leave dead letters that the facade reads newest first, without changing them', async () => {
    const { app, queue } = await bootWorker(fresh(), { jobName: 'chore' }, fail);
    await kill(queue, 'first', 'second', 'third');
    const facade = await app.get(QUEUE);
    const inspection = await facade.inspectDeadLetters('chore', { limit: 2 });
    expect(labelsOf(inspection)).toEqual(['third', 'second']);
    expect(inspection.malformedRecordCount).toBe(0);
    expect(inspection.records[0]).toMatchObject({
      jobId: expect.any(String),
      jobName: 'chore',
      attemptsMade: 1,
      errorMessage: 'third failed',
      failedAt: expect.stringMatching(/^\d{4}-.*Z$/),
    });
    for (const limit of [undefined, 0, -1, Number.NaN, 5000]) {
      expect(labelsOf(await facade.inspectDeadLetters('chore', { limit }))).toEqual(['third', 'second', 'first']);
    }
    expect(await facade.health()).toEqual({ driver, depth: 0, dlqDepth: 3, healthy: true });
  });

  it.each([
    [2, ['third', 'second']],
    [false, ['third', 'second', 'first']],
  ])('keep dead letters as defaultDeadLetterMaxEntries: %s says', async (defaultDeadLetterMaxEntries, kept) => {
    const { queue } = await bootWorker(fresh(), {}, fail, { defaultDeadLetterMaxEntries });
    await kill(queue, 'first', 'second', 'third');
    expect(labelsOf(await queue.inspectDeadLetters('Task'))).toEqual(kept);
  });

  it('show 100 dead letters by default, and never more than 1,000', async () => {
    const { queue } = await bootWorker(fresh(), { concurrency: 100 }, fail, { defaultDeadLetterMaxEntries: false });
    const dead = nextEvents(queue, 'dead', 1001);
    await queue.enqueueMany(Array.from({ length: 1001 }, () => new Task()));
    await dead;
    expect((await queue.inspectDeadLetters('Task')).records).toHaveLength(100);
    expect((await queue.inspectDeadLetters('Task', { limit: 5000 })).records).toHaveLength(1000);
  });

  it('go through the port to a processor registered in onModuleInit', async () => {
    const received = [];
    @Inject(QueueProcessorRegistry)
    class Mailer {
      constructor(private readonly registry: QueueProcessorRegistry) {}

      onModuleInit() {
        this.registry.register('mail', 'welcome', (payload, { maxAttempts }) =>
          received.push({ payload, maxAttempts }),
        );
      }
    }
    const { app } = await bootQueue(fresh(), { providers: [Mailer] });
    const port = await app.get(QueuePort);
    await port.enqueue('mail', 'welcome', { userId: 7 });
    await eventually(() => expect(received).toEqual([{ payload: { userId: 7 }, maxAttempts: 3 }]));
    await eventually(async () => expect(await port.health()).toEqual({ driver, depth: 0, dlqDepth: 0, healthy: true }));
  });
});

it.runIf(available('redis'))('dead letters on Redis are a list, in which malformed entries are counted', async () => {
  const redis = await owned(startRedis());
  const { app, queue } = await bootWorker({ imports: [redisModule({}, redis.url)], options: {} }, {}, fail);
  await kill(queue, 'first');
  const client = await app.get(REDIS_CLIENT);
  expect(await client.rpush('fluo:queue:dead-letter:Task', 'not JSON', '{}')).toBe(3);
  const inspection = await queue.inspectDeadLetters('Task');
  expect(labelsOf(inspection)).toEqual(['first']);
  expect(inspection.malformedRecordCount).toBe(2);
});
