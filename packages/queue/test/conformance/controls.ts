import { NonRetryableError, RetryLater } from '@fluojs/queue/standalone';
import { expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { aborted, countsOf, defineWork, eventually, NONE, nextEvents, type StoreUnderTest, signal } from './harness.js';

const never = new Promise(() => {});

export function controls(store: StoreUnderTest) {
  it('fails a run that times out, whether it heeds its signal or not, and goes on', async () => {
    const reasons = [];
    const handle = async (value, context) => {
      if (value === 'heeds') reasons.push(await aborted(context.signal));
      if (value === 'ignores') await never;
    };
    const { Job, worker } = defineWork(handle, { timeoutMs: 50 });
    const queue = await store.start({ workers: [worker] });
    const [dead, completed] = [nextEvents(queue, 'dead', 2), nextEvents(queue, 'completed')];

    const ids = await queue.enqueueMany([new Job('heeds'), new Job('ignores'), new Job('quick')]);

    expect(await completed).toMatchObject([{ id: ids[2] }]);
    expect(await dead).toMatchObject(ids.slice(0, 2).map((id) => ({ id, error: { code: 'JOB_TIMED_OUT' } })));
    expect(reasons).toMatchObject([{ code: 'JOB_TIMED_OUT' }]);
  });

  it('records a timeout though the handler goes on reporting progress', async () => {
    let reporting = true;
    onTestFinished(() => {
      reporting = false;
    });
    const handle = async (_, { progress }) => {
      for (let step = 0; reporting; step++) await Promise.race([progress(step), new Promise(setImmediate)]);
    };
    const { Job, worker } = defineWork(handle, { timeoutMs: 50 });
    const queue = await store.start({ workers: [worker] });

    const [[dead]] = await Promise.all([nextEvents(queue, 'dead'), queue.enqueue(new Job())]);

    expect(dead.error.code).toBe('JOB_TIMED_OUT');
  });

  it('cancels a waiting or delayed job, and says when there was none', async () => {
    const { Job, worker, queueName } = defineWork(() => {});
    const queue = await store.start({ workers: [worker], runWorkers: false });
    const waiting = await queue.enqueue(new Job());
    const delayed = await queue.enqueue(new Job(), { delayMs: 60_000 });

    expect(await queue.cancel('another-queue', waiting)).toBe(false);
    expect(await queue.cancel(Job, waiting)).toBe(true);
    expect(await queue.cancel(queueName, delayed)).toBe(true);
    for (const id of [waiting, 'no such id', '', 'meta', 'prioritized']) {
      expect(await queue.cancel(Job, id)).toBe(false);
      expect(await queue.getJob(Job, id)).toBeUndefined();
    }
    expect((await countsOf(queue, queueName)) ?? NONE).toEqual(NONE);
  });

  it('cancels a job that runs in another process: its signal aborts, it is not retried, and its slot is freed', async () => {
    const running = signal();
    const values = [];
    const handle = (value, context) => {
      values.push(value);
      if (value !== 'stuck') return undefined;
      running.fire({ abort: aborted(context.signal) });
      return never;
    };
    const { Job, worker, jobName, queueName } = defineWork(handle, { attempts: 3 });
    await store.start({ workers: [worker] });
    const admin = await store.start({ workers: [worker], runWorkers: false });
    const [id] = await admin.enqueueMany([new Job('stuck'), new Job('next')]);
    const { abort } = await running.fired;

    expect(await admin.cancel(Job, id)).toBe(true);

    expect(await abort).toMatchObject({ code: 'JOB_LEASE_LOST' });
    await eventually(() => countsOf(admin, queueName)).toEqual(NONE);
    expect(values).toEqual(['stuck', 'next']);
    expect((await admin.inspectDeadLetters(jobName)).records).toEqual([]);
  });

  it('makes a job dead at once on NonRetryableError, and does not cancel a dead job', async () => {
    const { Job, worker } = defineWork(() => Promise.reject(new NonRetryableError('card declined')), { attempts: 5 });
    const queue = await store.start({ workers: [worker] });
    const dead = nextEvents(queue, 'dead');

    const id = await queue.enqueue(new Job());

    await dead;
    expect(await queue.cancel(Job, id)).toBe(false);
    expect(await queue.getJob(Job, id)).toMatchObject({
      state: 'dead',
      attemptsMade: 1,
      errorMessage: 'card declined',
    });
  });

  it('uses no attempt for RetryLater', async () => {
    const runs = [];
    const { Job, worker } = defineWork((_, { attempt }) => {
      if (runs.push({ attempt, at: Date.now() }) < 3) throw new RetryLater(80);
    });
    const queue = await store.start({ workers: [worker] });
    const completed = nextEvents(queue, 'completed');

    await queue.enqueue(new Job());

    await completed;
    expect(runs.map(({ attempt }) => attempt)).toEqual([1, 1, 1]);
    expect(runs[2].at - runs[0].at).toBeGreaterThanOrEqual(158);
  });

  it('pauses a queue for every process, and resumes it', async () => {
    const [paused, other] = [defineWork(() => {}), defineWork(() => {})];
    const workers = [paused.worker, other.worker];
    const admin = await store.start({ workers, runWorkers: false });
    await admin.pause(paused.Job);
    const queue = await store.start({ workers });
    const firstCompleted = nextEvents(queue, 'completed');

    const heldId = await admin.enqueue(new paused.Job());
    const otherId = await admin.enqueue(new other.Job(), { delayMs: 200 });

    expect(await firstCompleted).toMatchObject([{ id: otherId }]);
    const { queues } = await admin.stats();
    expect(queues.find(({ queue: name }) => name === paused.queueName)).toMatchObject({
      paused: true,
      counts: { waiting: 1 },
    });
    const resumed = nextEvents(queue, 'completed');
    await admin.resume(paused.queueName);
    expect(await resumed).toMatchObject([{ id: heldId }]);
  });

  it('shows progress, keeps a result for as long as asked, and then deletes the job', async () => {
    const [reported, release] = [signal(), signal()];
    const handle = async (_, { progress }) => {
      progress({ done: 1 });
      await progress({ done: 2 });
      reported.fire();
      await release.fired;
      progress({ done: 3 });
      return { total: 42 };
    };
    const { Job, worker } = defineWork(handle, { keepCompletedMs: 1500 });
    const queue = await store.start({ workers: [worker] });
    const completed = nextEvents(queue, 'completed');
    const id = await queue.enqueue(new Job());

    await reported.fired;
    expect(await queue.getJob(Job, id)).toMatchObject({ state: 'active', progress: { done: 2 }, attemptsMade: 0 });
    release.fire();
    await completed;

    const kept = { state: 'completed', progress: { done: 3 }, result: { total: 42 }, attemptsMade: 1 };
    expect(await queue.getJob(Job, id)).toMatchObject({ ...kept, finishedAt: expect.any(Date) });
    await eventually(() => queue.getJob(Job, id)).toBeUndefined();
  });

  it('completes a kept job whose result JSON cannot hold', async () => {
    const { Job, worker } = defineWork(() => new Map([[1, 2]]));
    const queue = await store.start({ workers: [worker], keepCompletedMs: 60_000 });
    const completed = nextEvents(queue, 'completed');

    const id = await queue.enqueue(new Job());

    await completed;
    expect(await queue.getJob(Job, id)).toMatchObject({ state: 'completed', result: undefined });
  });

  it('refuses a payload that fails its schema, and kills a stored one that no longer fits', async () => {
    const values = [];
    const before = defineWork(() => {}, { attempts: 3 });
    const schema = z.object({ value: z.object({ items: z.array(z.number()), at: z.date() }) });
    const after = defineWork((value) => values.push(value), { jobName: before.jobName, schema });
    const queue = await store.start({ workers: [after.worker] });
    const good = { items: [1], at: new Date(7) };

    await expect(
      queue.enqueueMany([new after.Job(good), new after.Job({ ...good, items: [1, 'x'] })]),
    ).rejects.toMatchObject({
      code: 'INVALID_PAYLOAD',
      path: 'payload.value.items[1]',
    });
    const [dead, completed] = [nextEvents(queue, 'dead'), nextEvents(queue, 'completed')];
    const oldProducer = store.create({ workers: [before.worker] });
    const [id] = await oldProducer.enqueueMany([new before.Job({ items: 'none' }), new before.Job(good)]);

    await Promise.all([dead, completed]);
    expect(values).toEqual([good]);
    expect(await queue.getJob(after.Job, id)).toMatchObject({
      attemptsMade: 1,
      errorMessage: expect.stringContaining('payload.value.items fails its schema'),
    });
  });
}
