import { expect, it } from 'vitest';
import {
  aborted,
  countsOf,
  defineWork,
  eventually,
  NONE,
  nextEvents,
  range,
  type StoreUnderTest,
  signal,
} from './harness.js';

export function shutdown(store: StoreUnderTest) {
  it('lets a running job finish and enqueue, refuses everyone else, and starts nothing more', async () => {
    const [running, release] = [signal(), signal()];
    const started = [];
    const { Job, worker, queueName } = defineWork(async (value) => {
      started.push(value);
      running.fire();
      await release.fired;
      await queue.enqueue(new Job('follow-up'));
    });
    const queue = await store.start({ workers: [worker], workerShutdownTimeoutMs: 30_000 });
    await queue.enqueueMany([new Job('running'), new Job('unstarted')]);
    await running.fired;

    const stopped = queue.stop();
    expect(queue.createPlatformStatusSnapshot()).toMatchObject({
      readiness: { status: 'not-ready' },
      health: { status: 'degraded' },
    });
    await expect(queue.enqueue(new Job('outside'))).rejects.toMatchObject({ code: 'QUEUE_STOPPED' });
    release.fire();
    await Promise.all([stopped, queue.stop()]);

    expect(started).toEqual(['running']);
    const { jobs } = await store.create().listJobs(queueName);
    expect(jobs.map(({ payload }) => payload.value)).toEqual(['unstarted', 'follow-up']);
    await expect(queue.stats()).rejects.toMatchObject({ code: 'QUEUE_STOPPED' });
    expect(await queue.health()).toMatchObject({ healthy: false });
  });

  it('aborts stuck jobs at the deadline, and another process gets them with no attempt used', async () => {
    const aborts = [];
    const stuck = defineWork(
      (_, context) => {
        aborts.push(aborted(context.signal));
        return new Promise(() => {});
      },
      { concurrency: 3 },
    );
    const queue = await store.start({ workers: [stuck.worker], leaseMs: 600_000 });
    await queue.enqueueMany(range(3).map(() => new stuck.Job()));
    await eventually(() => aborts.length).toBe(3);
    const other = await store.start({ workers: [defineWork(() => {}, { jobName: stuck.jobName }).worker] });
    const completed = nextEvents(other, 'completed', 3);

    await queue.stop();

    expect(await Promise.all(aborts)).toMatchObject(range(3).map(() => ({ code: 'JOB_INTERRUPTED' })));
    expect(await completed).toMatchObject(range(3).map(() => ({ attempt: 1 })));
  });

  it('uses no attempt when a handler throws after shutdown has begun', async () => {
    const [running, poolClosed] = [signal(), signal()];
    const { Job, worker, queueName } = defineWork(async () => {
      running.fire();
      await poolClosed.fired;
      throw new Error('the pool is closed');
    });
    const queue = await store.start({ workers: [worker], workerShutdownTimeoutMs: 30_000 });
    const id = await queue.enqueue(new Job());
    await running.fired;

    const stopped = queue.stop();
    poolClosed.fire();
    await stopped;

    expect(await store.create().getJob(queueName, id)).toMatchObject({ state: 'waiting', attemptsMade: 0 });
  });

  it('gives back everything it held when stopped in mid-flow, so that no job runs twice or stays locked', async () => {
    const seen = [];
    const stopped = signal();
    const { Job, worker, queueName } = defineWork((value) => {
      if (seen.push(value) === 500) stopped.fire(first.stop());
    });
    const first = store.create({ workers: [worker], workerShutdownTimeoutMs: 30_000 });
    await first.enqueueMany(range(2000).map((value) => new Job(value)));
    await first.start();
    await stopped.fired;

    const second = store.create({ workers: [worker] });
    expect(await countsOf(second, queueName)).toEqual({ ...NONE, waiting: 1500 });
    await second.start();

    await eventually(() => countsOf(second, queueName)).toEqual(NONE);
    expect(seen.sort((one, other) => one - other)).toEqual(range(2000));
  });

  it('stores a job whose enqueue was accepted just before the stop', async () => {
    const { Job, worker, queueName } = defineWork(() => {});
    const queue = await store.start({ workers: [worker], runWorkers: false, workerShutdownTimeoutMs: 30_000 });

    const [id] = await Promise.all([queue.enqueue(new Job()), queue.stop()]);

    expect(await store.create().getJob(queueName, id)).toMatchObject({ state: 'waiting' });
  });
}
