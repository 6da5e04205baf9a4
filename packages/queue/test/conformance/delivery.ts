import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { uniqueName } from '../../../../tooling/servers/for-tests.js';
import { countsOf, defineWork, eventually, NONE, nextEvents, range, type StoreUnderTest, signal } from './harness.js';

export function delivery(store: StoreUnderTest) {
  it('runs a job as an instance of its class, under the id it was given, and then deletes it', async () => {
    const ran = signal();
    const { Job, worker, queueName } = defineWork((_, context, job) => ran.fire({ context, job }), { attempts: 4 });
    const queue = await store.start({ workers: [worker] });
    const completed = nextEvents(queue, 'completed');

    const id = await queue.enqueue(new Job('hello'));

    const { context, job } = await ran.fired;
    expect(id).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
    expect(job).toStrictEqual(new Job('hello'));
    expect(context).toMatchObject({ id, attempt: 1, maxAttempts: 4 });
    expect(await completed).toMatchObject([{ id, queue: queueName, attempt: 1 }]);
    expect(await queue.getJob(Job, id)).toBeUndefined();
    expect(await countsOf(queue, queueName)).toEqual(NONE);
  });

  it('keeps every string, date, key order and a __proto__ key', async () => {
    const ran = signal();
    const { Job, worker } = defineWork((_, __, job) => ran.fire(job));
    const queue = await store.start({ workers: [worker] });
    const value = {
      z: 'NUL \0, half \ud83d, whole 😀, 한글, \n\t\x1e\x1f\\ "quoted" \'); drop table jobs; --',
      a: [new Date('2031-02-03T04:05:06.789Z'), { deep: new Date(0) }, '2031-02-03T04:05:06.789Z', 1e21, [], {}],
    };
    const job = new Job(value);
    Object.defineProperty(job, '__proto__', { value: { admin: true }, enumerable: true });

    await queue.enqueue(job);

    const received = await ran.fired;
    expect(received).toBeInstanceOf(Job);
    expect(received.admin).toBeUndefined();
    expect(received.value).toStrictEqual(value);
    expect(JSON.stringify(received)).toBe(JSON.stringify(job));
  });

  it('captures the payload when enqueue is called, even before the queue has started', async () => {
    const ran = signal();
    const { Job, worker } = defineWork(ran.fire);
    const queue = store.create({ workers: [worker] });
    const value = { items: [1] };

    const enqueued = queue.enqueue(new Job(value));
    value.items.push(2);
    await enqueued;
    await queue.start();

    expect(await ran.fired).toEqual({ items: [1] });
  });

  it('carries payloads of several megabytes', async () => {
    const lengths = [];
    const { Job, worker } = defineWork((value) => lengths.push(value.length));
    const queue = await store.start({ workers: [worker], enqueueTimeoutMs: 30_000 });

    await queue.enqueueMany([new Job('a'), new Job('b'.repeat(5e6)), new Job('c'.repeat(3e6)), new Job('d')]);

    await eventually(() => lengths).toEqual([1, 5e6, 3e6, 1]);
  });

  it("does not take its own blocked event loop for the store's silence", async () => {
    const { Job, queueName, worker } = defineWork(() => {});
    const queue = store.create({ workers: [worker], enqueueTimeoutMs: 300 });
    await queue.health();
    const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);

    for (const enqueue of [() => queue.enqueue(new Job()), () => queue.enqueueMany([new Job(), new Job()])]) {
      await Promise.all([enqueue(), block()]);
    }

    expect(await countsOf(queue, queueName)).toMatchObject({ waiting: 3 });
  });

  it('runs each job once when three processes share a queue', async () => {
    const seen = [];
    const { Job, worker, queueName } = defineWork((value) => seen.push(value), { concurrency: 4 });
    const [queue] = await Promise.all(range(3).map(() => store.start({ workers: [worker] })));

    await Promise.all([
      queue.enqueueMany(range(2500).map((value) => new Job(value))),
      ...range(500).map((value) => queue.enqueue(new Job(2500 + value))),
    ]);

    await eventually(() => countsOf(queue, queueName)).toEqual(NONE);
    expect(seen.sort((one, other) => one - other)).toEqual(range(3000));
  });

  it('runs no more than `concurrency` jobs at once', async () => {
    let running = 0;
    let most = 0;
    const full = signal();
    const handle = async () => {
      most = Math.max(most, ++running);
      if (running === 3) full.fire();
      await full.fired;
      await sleep(1);
      running--;
    };
    const { Job, worker } = defineWork(handle, { concurrency: 3 });
    const queue = await store.start({ workers: [worker] });
    const completed = nextEvents(queue, 'completed', 60);

    await queue.enqueueMany(range(60).map(() => new Job()));

    await completed;
    expect(most).toBe(3);
  });

  it('retries with exponential backoff, and lets the call override the class', async () => {
    const times = [];
    const handle = (_, { attempt }) => {
      times.push(Date.now());
      if (attempt < 3) throw new Error(`attempt ${attempt}`);
    };
    const { Job, worker } = defineWork(handle, { attempts: 2, backoff: { delayMs: 60_000 } });
    const queue = await store.start({ workers: [worker] });
    const failed = nextEvents(queue, 'failed', 2);
    const completed = nextEvents(queue, 'completed');

    await queue.enqueue(new Job(), { attempts: 3, backoff: { type: 'exponential', delayMs: 100 } });

    expect(await completed).toMatchObject([{ attempt: 3 }]);
    expect(await failed).toMatchObject([1, 2].map((attempt) => ({ attempt, willRetry: true })));
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(99);
    expect(times[2] - times[1]).toBeGreaterThanOrEqual(199);
  });

  it('honours a backoff of 0, and uses module defaults where the class is silent', async () => {
    const { Job, worker } = defineWork(() => Promise.reject(new Error('no')));
    const queue = await store.start({ workers: [worker], defaultAttempts: 70, defaultBackoff: { delayMs: 0 } });
    const dead = nextEvents(queue, 'dead');

    await queue.enqueue(new Job());

    // With the usual second between attempts, the test would time out.
    expect(await dead).toMatchObject([{ attempt: 70 }]);
  });

  it('holds a rate limit across processes', async () => {
    const starts = [];
    const rateLimiter = { max: 4, duration: 300 };
    const { Job, worker } = defineWork(() => starts.push(Date.now()), { concurrency: 8, rateLimiter });
    const [queue] = await Promise.all(range(2).map(() => store.start({ workers: [worker] })));
    const began = Date.now();

    await queue.enqueueMany(range(12).map(() => new Job()));

    await eventually(() => starts.length).toBe(12);
    expect(starts[4] - began).toBeGreaterThanOrEqual(295);
    expect(starts[8] - began).toBeGreaterThanOrEqual(590);
  });

  it('runs a job that lasts five leases once', async () => {
    let runs = 0;
    const { Job, worker, queueName } = defineWork(async (_, context) => {
      runs++;
      await sleep(5000, undefined, { signal: context.signal });
    });
    const [queue] = await Promise.all(range(2).map(() => store.start({ workers: [worker], leaseMs: 1000 })));

    await queue.enqueue(new Job());

    await eventually(() => countsOf(queue, queueName)).toEqual(NONE);
    expect(runs).toBe(1);
  });

  it('leaves a job whose name it does not know for a process that does', async () => {
    const shared = uniqueName();
    const attempts = [];
    const known = defineWork(() => {}, { queue: shared });
    const newer = defineWork((_, { attempt }) => attempts.push(attempt), { queue: shared });
    const producer = await store.start({ workers: [known.worker, newer.worker], runWorkers: false });
    const old = await store.start({ workers: [known.worker] });
    const flowed = nextEvents(old, 'completed', 5);

    await producer.enqueueMany([new newer.Job(), new newer.Job(), ...range(5).map(() => new known.Job())]);
    await flowed;
    await old.stop();
    await store.start({ workers: [known.worker, newer.worker] });

    await eventually(() => attempts).toEqual([1, 1]);
  });

  it('works only the queues that runWorkers names', async () => {
    const [worked, left] = [defineWork(() => {}), defineWork(() => {})];
    const queue = await store.start({ workers: [worked.worker, left.worker], runWorkers: [worked.queueName] });
    const completed = nextEvents(queue, 'completed');

    const [leftId, workedId] = await queue.enqueueMany([new left.Job(), new worked.Job()]);

    expect(await completed).toMatchObject([{ id: workedId }]);
    expect(await queue.getJob(left.Job, leftId)).toMatchObject({ state: 'waiting' });
  });

  it('serves the port, with three attempts and exponential backoff from a second', async () => {
    const mail = uniqueName();
    const ran = signal();
    const queue = store.create();
    queue.processors.register(mail, 'welcome', (payload) => {
      ran.fire(payload);
      throw new Error('not yet');
    });
    await queue.start();
    const failed = nextEvents(queue, 'failed');
    const payload = { to: 'a@example.com', at: new Date(5) };

    const id = await queue.port.enqueue(mail, 'welcome', payload);

    expect(await ran.fired).toStrictEqual(payload);
    await failed;
    const job = await queue.getJob(mail, id);
    expect(job).toMatchObject({ attemptsMade: 1, maxAttempts: 3, errorMessage: 'not yet' });
    expect(job.runAt - job.createdAt).toBeGreaterThanOrEqual(999);
  });

  it("keeps the enqueuing caller's async context out of the handler", async () => {
    const request = new AsyncLocalStorage();
    const users = [];
    const { Job, worker } = defineWork(() => users.push(request.getStore()));
    const queue = await store.start({ workers: [worker] });

    for (const user of ['first', 'second']) {
      const completed = nextEvents(queue, 'completed');
      await request.run(user, () => queue.enqueue(new Job()));
      await completed;
    }

    expect(users).toEqual([undefined, undefined]);
  });

  it("keeps one handler's async context out of the next", async () => {
    const tenant = new AsyncLocalStorage();
    const inherited = [];
    const handle = (value) => {
      inherited.push(tenant.getStore());
      tenant.enterWith(value);
    };
    const { Job, worker } = defineWork(handle, { concurrency: 4 });
    const queue = store.create({ workers: [worker] });
    await queue.enqueueMany(range(20).map((value) => new Job(value)));

    await Promise.all([nextEvents(queue, 'completed', 20), queue.start()]);

    expect(inherited).toEqual(range(20).map(() => undefined));
  });

  it('lets no listener harm a job or another listener', async () => {
    const { Job, worker, queueName } = defineWork(() => 'result');
    const queue = await store.start({ workers: [worker] });
    queue.on('completed', () => {
      throw new Error('broken');
    });
    queue.on('completed', () => Promise.reject(new Error('broken too')));
    const completed = nextEvents(queue, 'completed', 2);

    await queue.enqueueMany([new Job(), new Job()]);

    expect(await completed).toMatchObject([{ result: 'result' }, { result: 'result' }]);
    expect(await countsOf(queue, queueName)).toEqual(NONE);
  });
}
