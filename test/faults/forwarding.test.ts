import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { expect } from 'vitest';
import { untilClaimable } from './support/raw-claims.js';
import { countsOf, it, LEASE_MS, NONE, range, suite, until } from './support/scene.js';
import { Errand, machineTime, Task } from './support/tasks.js';
import { untilLive } from './support/two-stores.js';

/** Both stores, with a client that sees only Redis and another that sees only Postgres. */
async function apart(scene) {
  const stores = await scene.both();
  const [onRedis, onPostgres] = await Promise.all([stores.redis, stores.postgres].map((s) => scene.client(s.direct)));
  return { ...stores, onRedis, onPostgres };
}

/** A process on both stores whose one slot for tasks is taken, so that forwarded tasks stay in Redis. */
async function busyForwarder(scene, settings) {
  const queue = await scene.start({ ...settings, name: 'forwarder' });
  await scene.sees('started', { id: await queue.enqueue(new Task('busy', { hang: true })) });
}

suite('forwarding from Postgres to Redis', () => {
  it('keeps the id, payload, options and attempts so far, and adds no attempt or event', async ({ scene }) => {
    const { postgres, direct, onRedis, onPostgres } = await apart(scene);
    const earlier = await scene.start({ ...postgres.direct, name: 'earlier' });
    const label = new Date(0);
    const options = { attempts: 4, priority: -7, uniqueKey: 'one', backoff: { type: 'fixed', delayMs: 2000 } };
    const id = await onPostgres.enqueue(new Task(label, { failures: 2 }), options);
    await scene.sees('failed', { id });
    await earlier.stop();
    const gate = scene.gate();
    await onRedis.enqueue(new Task('busy', gate.script), { priority: -100 });
    await scene.start({ ...direct, name: 'forwarder' });

    await until(async () => expect(await onPostgres.getJob(Task, id)).toBeUndefined());

    const job = await onRedis.getJob(Task, id);
    expect(job).toMatchObject({ payload: { label }, priority: -7, attemptsMade: 1, maxAttempts: 4 });
    expect(await onRedis.enqueue(new Task(), { uniqueKey: 'one' })).toBe(id);
    gate.open();
    await scene.sees('completed', { id });
    const runs = scene.seen('started', { id });
    expect(runs.map(({ attempt }) => attempt)).toEqual([1, 2, 3]);
    expect(runs[2].at - runs[1].at).toBeGreaterThanOrEqual(1990);
    expect([scene.seen('failed', { id }).length, scene.seen('completed', { id }).length]).toEqual([2, 1]);
  });

  it('takes only jobs that are due, and that this process works', async ({ scene }) => {
    const { direct, onRedis, onPostgres } = await apart(scene);
    await onPostgres.enqueue(new Errand());
    await onPostgres.port.enqueue('task', 'unknown here', {});
    await onPostgres.enqueue(new Task(), { delayMs: 60_000 });
    const id = await onPostgres.enqueue(new Task());

    await scene.start({ ...direct, runWorkers: ['task'] });

    await scene.sees('completed', { id });
    await until(async () => expect(await countsOf(onPostgres)).toEqual({ ...NONE, waiting: 1, delayed: 1 }));
    expect(await countsOf(onPostgres, 'errand')).toEqual({ ...NONE, waiting: 1 });
    expect(await onRedis.health()).toMatchObject({ depth: 0 });
  });

  it("meets Redis's keys like any new job, because each store has its own", async ({ scene }) => {
    const { direct, onRedis, onPostgres } = await apart(scene);
    const holder = await onRedis.enqueue(new Task(), { uniqueKey: 'one', delayMs: 60_000 });
    expect(await onPostgres.enqueue(new Task(), { uniqueKey: 'one' })).not.toBe(holder);

    const queue = await scene.start(direct);

    await until(async () => expect(await countsOf(onPostgres)).toEqual(NONE));
    expect(await countsOf(queue)).toEqual({ ...NONE, delayed: 1 });
    expect(scene.seen('started')).toEqual([]);
  });

  it('loses no job, and counts no crash, when the forwarder is killed with jobs in hand', async ({ scene }) => {
    const { redis, settings, direct, onRedis, onPostgres } = await apart(scene);
    const child = await scene.spawn({ ...settings, leaseMs: LEASE_MS });
    await scene.sees('started', { id: await child.enqueue('busy', { onlyIn: 'child', hang: true }) });
    // Redis gets the jobs, and the forwarder does not live to hear so.
    redis.proxy.swallow('replies');
    const ids = await onPostgres.enqueueMany(range(100).map(() => new Task()));
    await until(async () => expect((await countsOf(onRedis)).waiting).toBe(100));
    await child.kill();

    const { driver, source } = await untilClaimable(scene, direct);
    const [job] = await source.claim(1);
    expect(job).toMatchObject({ crashes: 0, attemptsMade: 0 });
    await driver.settle([{ kind: 'released', job, delayMs: 0 }]);
    const queue = await scene.start({ ...direct, leaseMs: LEASE_MS });
    await until(async () => expect(await countsOf(queue)).toEqual(NONE));
    expect(scene.without('completed', ids)).toEqual([]);
  });

  it('loses no job when a frozen forwarder wakes after another has taken over', async ({ scene }) => {
    const { redis, settings, direct, onRedis, onPostgres } = await apart(scene);
    const child = await scene.spawn({ ...settings, leaseMs: LEASE_MS, workerShutdownTimeoutMs: 1000 });
    await scene.sees('started', { id: await child.enqueue('busy', { onlyIn: 'child', hang: true }) });
    // The copies stay in Redis, where a forwarder that mistook the takeover for a cancel would delete them.
    await onRedis.pause(Task);
    redis.proxy.delay(400);
    const ids = await onPostgres.enqueueMany(range(100).map(() => new Task()));
    await until(async () => expect((await countsOf(onRedis)).waiting).toBe(100));
    child.signal('SIGSTOP');
    redis.proxy.restore();
    const queue = await scene.start({ ...direct, leaseMs: LEASE_MS });
    await until(async () => expect(await countsOf(onPostgres)).toEqual(NONE));

    child.signal('SIGCONT');
    await child.terminate();
    await queue.resume(Task);

    await until(() => expect(scene.without('completed', ids)).toEqual([]));
  });

  it('runs each job of a backlog once when three processes forward it', async ({ scene }) => {
    const { direct, onPostgres } = await apart(scene);
    const ids = await onPostgres.enqueueMany(range(3000).map(() => new Task()));

    const [queue] = await Promise.all(range(3).map(() => scene.start({ ...direct, worker: { concurrency: 4 } })));

    await scene.sees('completed', {}, ids.length);
    await until(async () => expect(await countsOf(queue)).toEqual(NONE));
    expect(
      scene
        .seen('started')
        .map(({ id }) => id)
        .sort(),
    ).toEqual(ids.sort());
  });

  it('never shows a job as absent on its way', async ({ scene }) => {
    const { redis, settings, direct, onPostgres } = await apart(scene);
    await busyForwarder(scene, settings);
    const reader = await scene.client(direct);
    redis.proxy.delay(5);

    for (const _ of range(30)) {
      const id = await onPostgres.enqueue(new Task());
      do expect(await reader.getJob(Task, id)).toBeDefined();
      while (await onPostgres.getJob(Task, id));
    }
  });

  it('deletes the copy of a job that was cancelled on its way', async ({ scene }) => {
    const { redis, postgres, settings, direct, onPostgres } = await apart(scene);
    await busyForwarder(scene, settings);
    const [client, admin] = await Promise.all([scene.client(direct), postgres.connect()]);
    redis.proxy.delay(400);
    const id = await onPostgres.enqueue(new Task('cancelled'));
    await until(async () =>
      expect((await admin.query('select from fluo_queue.jobs where forwarding')).rowCount).toBe(1),
    );

    expect(await client.cancel(Task, id)).toBe(true);

    // Batches are carried one after another, so once this job has left, the cancelled one has been dealt with.
    const next = await onPostgres.enqueue(new Task('next'));
    await until(async () => expect(await countsOf(onPostgres)).toEqual(NONE));
    expect((await client.listJobs(Task)).jobs).toMatchObject([{ id: next }]);
  });
});

const transactions = {
  async 'a pg client'({ connect }, _, work, ending) {
    const client = await connect();
    await client.query('begin');
    await work(client);
    await client.query(ending);
  },
  async Kysely({ server }, scene, work, ending) {
    const db = new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool({ connectionString: server.url }) }) });
    scene.defer(() => db.destroy());
    const transaction = await db.startTransaction().execute();
    await work(transaction);
    await transaction[ending]().execute();
  },
};

for (const live of ['bullmq', 'database']) {
  suite(`a transaction while ${live} is live`, () => {
    it.for(Object.keys(transactions))(
      'of %s starts its jobs promptly, if and only if it commits',
      async (kind, { scene }) => {
        const { redis, postgres, direct } = await scene.both();
        if (live === 'database') await redis.server.kill();
        // With these settings no poll comes to the rescue.
        await scene.start({ ...direct, postgres: { ...direct.postgres, pollIntervalMs: 600_000 }, leaseMs: 3_000_000 });
        const producer = await scene.client(direct);
        await untilLive(live, producer);
        let endedAt = 0;

        for (const ending of ['rollback', 'commit']) {
          const work = async (transaction) => {
            await producer.enqueue(new Task(ending), { transaction });
            await producer.enqueueMany([new Task(ending), new Task(ending)], { transaction });
            await scene.sees('completed', { id: await producer.enqueue(new Task('outside')) });
            endedAt = machineTime();
          };
          await transactions[kind](postgres, scene, work, ending);
        }

        const [first] = await scene.sees('started', { label: 'commit' }, 3);
        expect(first.at).toBeGreaterThan(endedAt);
        expect(first.at - endedAt).toBeLessThan(3000);
        await until(async () => expect(await countsOf(producer)).toEqual(NONE));
        expect(scene.seen('started', { label: 'rollback' })).toEqual([]);
      },
    );
  });
}
