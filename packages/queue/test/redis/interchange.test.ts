import { Queue, Worker } from 'bullmq';
import { Queue as Queue5, Worker as Worker5 } from 'bullmq5';
import { describe, expect, it } from 'vitest';
import { available, uniqueName } from '../../../../tooling/servers/for-tests.js';
import { closedAfterTest, countsOf, eventually, fail, fluoRecord, onSharedRedis } from './support.js';

function setup() {
  const name = uniqueName();
  const bench = onSharedRedis('bull');
  return {
    ...bench,
    name,
    list: `fluo:queue:dead-letter:${name}`,
    old: closedAfterTest(new Queue5(name, bench.bullOptions)),
  };
}

describe.runIf(available('redis'))("jobs left by fluo's own queue", () => {
  it('are listed in order, page by page, and then run in that order', async () => {
    const { name, old, start } = setup();
    const ids = [];
    for (let n = 0; n < 12; n++) ids.push((await old.add(name, { n })).id);
    const reader = await start();
    ids.push(await reader.port.enqueue(name, name, { n: 12 }));

    const listed = [];
    let cursor: string | undefined;
    do {
      const page = await reader.listJobs(name, { limit: 5, cursor });
      listed.push(...page.jobs);
      cursor = page.cursor;
    } while (cursor);
    expect(listed.map((job) => job.id)).toEqual(ids);
    expect(listed[0]).toMatchObject({ id: '1', payload: { n: 0 }, priority: 0, maxAttempts: 1, state: 'waiting' });

    const ran = [];
    await start({ [name]: (_, { id }) => ran.push(id) });
    await eventually(() => ran).toEqual(ids);
  });

  it('keep their delay, attempts and backoff', async () => {
    const { name, old, start } = setup();
    const { id } = await old.add(name, {}, { delay: 50, attempts: 3, backoff: { type: 'fixed', delay: 60_000 } });
    const queue = await start({ [name]: fail });

    await eventually(() => queue.getJob(name, id)).toMatchObject({ state: 'delayed', attemptsMade: 1, maxAttempts: 3 });
    expect((await queue.getJob(name, id)).runAt.getTime() - Date.now()).toBeGreaterThan(40_000);
  });

  it('wait while BullMQ 5 has their queue paused, and run once it is resumed here', async () => {
    const { name, old, start } = setup();
    await old.add(name, { n: 1 });
    await old.pause();
    const ran = [];
    const queue = await start({ [name]: (payload) => ran.push(payload) });

    const { queues } = await queue.stats();
    expect(queues.find((each) => each.queue === name)).toMatchObject({ paused: true, counts: { waiting: 1 } });
    expect((await queue.listJobs(name)).jobs).toHaveLength(1);
    await queue.resume(name);
    await eventually(() => ran).toEqual([{ n: 1 }]);
  });

  it('are recovered from a BullMQ 5 worker that died holding them', async () => {
    const { name, old, start, bullOptions } = setup();
    await old.add(name, { n: 1 });
    const dying = new Worker5(name, null, { ...bullOptions, lockDuration: 100, skipStalledCheck: true });
    expect(await dying.getNextJob('token')).toBeDefined();
    await dying.close(true);

    const ran = [];
    await start({ [name]: (payload, { attempt }) => ran.push({ payload, attempt }) }, { leaseMs: 1000 });
    await eventually(() => ran).toEqual([{ payload: { n: 1 }, attempt: 1 }]);
  });

  it('can be inspected, replayed and discarded when dead', async () => {
    const { name, old, start, redis, list, bullOptions } = setup();
    const worker = new Worker5(name, async () => fail(), bullOptions);
    worker.on('failed', (job) => redis.rpush(list, fluoRecord(name, job.id)));
    await old.addBulk([1, 2].map((n) => ({ name, data: { n } })));
    await eventually(() => redis.llen(list)).toBe(2);
    await worker.close();
    await redis.lpush(list, fluoRecord(name, '99'));

    const ran = [];
    const queue = await start({ [name]: (payload) => ran.push(payload) });
    const idsShown = async () => (await queue.inspectDeadLetters(name)).records.map((record) => record.jobId);
    expect(await idsShown()).toEqual(['2', '1', '99']);
    expect((await queue.stats()).queues.find((each) => each.queue === name).deadJobNames).toEqual([name]);

    expect(await queue.replayDeadLetters(name, { ids: ['1', '99'] })).toBe(1);
    expect(await queue.discardDeadLetters(name)).toBe(1);
    await eventually(() => ran).toEqual([{ n: 1 }]);
    // Its job had gone before, so the record is all that is left of it.
    expect(await idsShown()).toEqual(['99']);
  });

  it('do not stop the queue when their data is damaged or their hash is gone', async () => {
    const { name, old, start, redis } = setup();
    await old.addBulk([1, 2, 3].map((n) => ({ name, data: { n } })));
    await redis.hset(`bull:${name}:1`, 'data', '{broken', 'opts', '{broken');
    await redis.del(`bull:${name}:2`);

    const ran = [];
    const queue = await start({ [name]: (payload) => ran.push(payload) });
    await eventually(() => countsOf(queue, name)).toEqual({ waiting: 0, delayed: 0, active: 0, completed: 0, dead: 1 });
    expect(ran).toEqual([{ n: 3 }]);
    expect((await queue.inspectDeadLetters(name)).records).toMatchObject([{ jobId: '1', payload: '{broken' }]);
  });
});

describe.runIf(available('redis'))('jobs enqueued here', () => {
  it.each([
    ['6', Worker],
    ['5', Worker5],
  ])('are run and retried by a plain BullMQ %s worker, most urgent first', async (_, PlainWorker) => {
    const { name, start, bullOptions } = setup();
    const { port } = await start();
    const backoff = { type: 'exponential', delayMs: 10, maxDelayMs: 20, jitter: 0.5 } as const;
    const id = await port.enqueue(name, name, { at: new Date(0) }, { attempts: 2, backoff, uniqueKey: 'a:{b}' });
    const urgent = await port.enqueue(name, name, { urgent: true }, { priority: -100 });

    const runs = [];
    const run = async (job) => {
      runs.push({ id: job.id, name: job.name, data: job.data });
      if (job.id === id && job.attemptsMade === 0) fail();
    };
    closedAfterTest(new PlainWorker(name, run, bullOptions));

    const attempt = { id, name, data: { at: '1970-01-01T00:00:00.000Z' } };
    await eventually(() => runs).toEqual([{ id: urgent, name, data: { urgent: true } }, attempt, attempt]);
  });

  it('carry only options that BullMQ knows, unless they need more', async () => {
    const { name, start, bullOptions } = setup();
    const { port } = await start();
    const id = await port.enqueue(name, name, { n: 1 }, { attempts: 4, backoff: { type: 'fixed', delayMs: 70 } });

    const job = await closedAfterTest(new Queue(name, bullOptions)).getJob(id);
    expect(job.opts).toEqual({ attempts: 4, backoff: { type: 'fixed', delay: 70 }, priority: 101 });
  });

  it("die as fluo's own queue would have them: failed, with a record in its list", async () => {
    const { name, old, start, redis, list } = setup();
    const queue = await start({ [name]: fail });
    const id = await queue.port.enqueue(name, name, { n: 1 });

    await eventually(() => old.getFailed()).toMatchObject([{ id, failedReason: 'it broke', attemptsMade: 1 }]);
    expect((await redis.lrange(list, 0, -1)).map((text) => JSON.parse(text))).toMatchObject([
      {
        attemptsMade: 1,
        errorMessage: 'it broke',
        failedAt: expect.stringMatching(/^\d{4}-.*Z$/),
        jobId: id,
        jobName: name,
        payload: { n: 1 },
      },
    ]);
  });
});
