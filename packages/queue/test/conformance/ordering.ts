import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { countsOf, defineWork, eventually, nextEvents, range, type StoreUnderTest, signal } from './harness.js';

export function ordering(store: StoreUnderTest) {
  it('starts jobs by priority, and equals in the order they came', async () => {
    const order = [];
    const { Job, worker } = defineWork((value) => order.push(value));
    const queue = store.create({ workers: [worker] });
    const jobs = { low1: 100, usual1: undefined, top1: -100, usual2: 0, low2: 100, high: -1, top2: -100 };
    for (const [name, priority] of Object.entries(jobs)) await queue.enqueue(new Job(name), { priority });

    await queue.start();

    await eventually(() => order).toEqual(['top1', 'top2', 'high', 'usual1', 'usual2', 'low1', 'low2']);
  });

  it('lets no new job overtake waiting ones right after a start or a resume', async () => {
    const order = [];
    const { Job, worker } = defineWork((value) => order.push(value));
    const queue = store.create({ workers: [worker] });
    await queue.enqueue(new Job(0));

    await queue.start();
    await queue.enqueue(new Job(1));
    await eventually(() => order).toEqual([0, 1]);
    await queue.pause(Job);
    await queue.enqueue(new Job(2));
    await queue.resume(Job);
    await queue.enqueue(new Job(3));

    await eventually(() => order).toEqual([0, 1, 2, 3]);
  });

  it('keeps that order when slow jobs make it give back what it held', async () => {
    const order = [];
    const { Job, worker } = defineWork((value) => {
      order.push(value);
      return value % 200 === 150 ? sleep(150) : undefined;
    });
    const queue = store.create({ workers: [worker] });
    await queue.enqueueMany(range(600).map((value) => new Job(value)));

    await queue.start();

    await eventually(() => order.length).toBe(600);
    expect(order).toEqual(range(600));
  });

  it('gives back held jobs while a slow one runs, so that another process can have them', async () => {
    const blocked = signal();
    const release = signal();
    const { Job, worker, queueName } = defineWork((value) => {
      if (value !== 300) return undefined;
      blocked.fire();
      return release.fired;
    });
    const first = store.create({ workers: [worker] });
    await first.enqueueMany(range(600).map((value) => new Job(value)));
    await first.start();
    await blocked.fired;

    await store.start({ workers: [worker] });

    await eventually(() => countsOf(first, queueName)).toMatchObject({ waiting: 0, active: 1 });
    release.fire();
  });

  it('holds a job until its delay or time has come, and runs one from the past at once', async () => {
    const starts = {};
    const { Job, worker } = defineWork((value) => {
      starts[value] = Date.now();
    });
    const queue = await store.start({ workers: [worker] });
    const completed = nextEvents(queue, 'completed', 3);
    const began = Date.now();

    const far = await queue.enqueue(new Job('far'), { delayMs: 90 * 24 * 3600_000 });
    await queue.enqueue(new Job('past'), { runAt: new Date(0) });
    await queue.enqueue(new Job('time'), { runAt: new Date(began + 400) });
    await queue.enqueue(new Job('delay'), { delayMs: 200.5 });

    await completed;
    expect(Object.keys(starts).sort()).toEqual(['delay', 'past', 'time']);
    expect(starts.delay - began).toBeGreaterThanOrEqual(199);
    expect(starts.time - began).toBeGreaterThanOrEqual(399);
    expect(await queue.getJob(Job, far)).toMatchObject({ state: 'delayed' });
  });

  it('starts delayed jobs of equal priority in the order they became due', async () => {
    const order = [];
    const { Job, worker, queueName } = defineWork((value) => order.push(value));
    const queue = store.create({ workers: [worker] });
    await queue.stats();
    const soon = Date.now() + 1000;
    await queue.enqueue(new Job('third'), { runAt: new Date(soon + 20) });
    await queue.enqueue(new Job('second'), { runAt: new Date(soon) });
    await queue.enqueue(new Job('first'));
    await eventually(() => countsOf(queue, queueName)).toMatchObject({ waiting: 3, delayed: 0 });
    await queue.enqueue(new Job('fourth'));

    await queue.start();

    await eventually(() => order).toEqual(['first', 'second', 'third', 'fourth']);
  });

  it('finds one due job behind many that are delayed and more urgent', async () => {
    const { Job, worker } = defineWork(() => {});
    const queue = await store.start({ workers: [worker], enqueueTimeoutMs: 30_000 });
    await queue.enqueueMany(
      range(3000).map(() => new Job()),
      { delayMs: 3600_000, priority: -100 },
    );
    const completed = nextEvents(queue, 'completed');

    const id = await queue.enqueue(new Job(), { priority: 100 });

    expect(await completed).toMatchObject([{ id }]);
  });
}
