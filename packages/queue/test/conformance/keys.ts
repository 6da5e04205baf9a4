import { expect, it } from 'vitest';
import { countsOf, defineWork, eventually, NONE, nextEvents, range, type StoreUnderTest, signal } from './harness.js';

export function keys(store: StoreUnderTest) {
  it('returns the holder of a unique key while it waits, runs or awaits a retry, and frees the key after', async () => {
    const [running, release] = [signal(), signal()];
    const values = [];
    const handle = async (value, { attempt }) => {
      values.push(value);
      running.fire();
      await release.fired;
      if (attempt === 1 && value === 'first') throw new Error('once');
    };
    const { Job, worker } = defineWork(handle, { attempts: 2, backoff: { delayMs: 1000 } });
    const queue = store.create({ workers: [worker] });
    const enqueue = (value) => queue.enqueue(new Job(value), { uniqueKey: "user:1 '한' {x}" });

    const id = await enqueue('first');
    expect(await enqueue('waiting')).toBe(id);
    await queue.start();
    await running.fired;
    expect(await enqueue('running')).toBe(id);
    const [failed, completed] = [nextEvents(queue, 'failed'), nextEvents(queue, 'completed')];
    release.fire();
    await failed;
    expect(await enqueue('retrying')).toBe(id);
    await completed;

    expect(await enqueue('after')).not.toBe(id);
    await eventually(() => values).toEqual(['first', 'first', 'after']);
  });

  it('gives racing producers one job per key and queue', async () => {
    const [one, other] = [defineWork(() => {}), defineWork(() => {})];
    const options = { workers: [one.worker, other.worker], runWorkers: false };
    const producers = await Promise.all(range(4).map(() => store.start(options)));

    const ids = await Promise.all(
      producers.flatMap((producer, shift) =>
        range(40).map((n) => producer.enqueue(new (n < 20 ? one : other).Job(), { uniqueKey: `k${(n + shift) % 10}` })),
      ),
    );

    expect(new Set(ids).size).toBe(20);
    expect(await countsOf(producers[0], one.queueName)).toEqual({ ...NONE, waiting: 10 });
  });

  it('frees a key when its job is cancelled or dead, and a replay does not take it back', async () => {
    const { Job, worker, jobName } = defineWork(() => Promise.reject(new Error('no')));
    const queue = await store.start({ workers: [worker] });
    const cancelled = await queue.enqueue(new Job(), { uniqueKey: 'k', delayMs: 60_000 });
    await queue.cancel(Job, cancelled);
    const died = nextEvents(queue, 'dead');
    const dead = await queue.enqueue(new Job(), { uniqueKey: 'k' });
    await died;
    const holder = await queue.enqueue(new Job(), { uniqueKey: 'k', delayMs: 60_000 });
    const diedAgain = nextEvents(queue, 'dead');

    expect(await queue.replayDeadLetters(jobName)).toBe(1);
    await diedAgain;

    expect(new Set([cancelled, dead, holder]).size).toBe(3);
    expect(await queue.enqueue(new Job(), { uniqueKey: 'k' })).toBe(holder);
  });

  it('runs only the last debounced payload, under the id that its call returned', async () => {
    const runs = [];
    const { Job, worker, queueName } = defineWork((value, { id }) => runs.push({ value, id, at: Date.now() }));
    const queue = await store.start({ workers: [worker] });
    await queue.enqueue(new Job(1), { debounce: { key: 'k', ms: 60_000 } });
    await queue.enqueue(new Job(2), { debounce: { key: 'k', ms: 60_000 } });
    expect(await countsOf(queue, queueName)).toEqual({ ...NONE, delayed: 1 });
    const began = Date.now();

    const id = await queue.enqueue(new Job(3), { debounce: { key: 'k', ms: 200 } });

    await eventually(() => countsOf(queue, queueName)).toEqual(NONE);
    expect(runs).toMatchObject([{ value: 3, id }]);
    expect(runs[0].at - began).toBeGreaterThanOrEqual(199);
  });

  it('keeps the last of debounced calls that overlap', async () => {
    const { Job, queueName, worker } = defineWork(() => {});
    const queue = store.create({ workers: [worker] });
    await queue.health();

    for (const key of range(30).map(String)) {
      const calls = [];
      for (const value of range(5)) {
        calls.push(queue.enqueue(new Job(value), { debounce: { key, ms: 600_000 } }));
        await new Promise(setImmediate);
      }
      expect(await queue.getJob(Job, (await Promise.all(calls)).at(-1))).toMatchObject({ payload: { value: 4 } });
    }
    expect(await countsOf(queue, queueName)).toMatchObject({ delayed: 30 });
  });

  it('makes a new job once the debounced one is due, and keeps the two kinds of key apart', async () => {
    const values = [];
    const { Job, worker } = defineWork((value) => values.push(value));
    const queue = store.create({ workers: [worker] });
    await queue.enqueue(new Job('unique'), { uniqueKey: 'k' });
    const due = await queue.enqueue(new Job('due'), { debounce: { key: 'k', ms: 1 } });
    await eventually(() => queue.getJob(Job, due)).toMatchObject({ state: 'waiting' });

    await queue.enqueue(new Job('later'), { debounce: { key: 'k', ms: 50 } });
    await queue.start();

    await eventually(() => values).toEqual(['unique', 'due', 'later']);
  });

  it('does not replace a debounced job that is delayed for a retry', async () => {
    const { Job, worker, queueName } = defineWork(() => Promise.reject(new Error('no')), {
      attempts: 2,
      backoff: { delayMs: 60_000 },
    });
    const queue = await store.start({ workers: [worker] });
    const failed = nextEvents(queue, 'failed');
    await queue.enqueue(new Job(), { debounce: { key: 'k', ms: 1 } });
    await failed;

    await queue.enqueue(new Job(), { debounce: { key: 'k', ms: 60_000 } });

    expect(await countsOf(queue, queueName)).toEqual({ ...NONE, delayed: 2 });
  });
}
