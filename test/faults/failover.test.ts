import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { countsOf, errorOf, it, LEASE_MS, NONE, range, suite, timed, until } from './support/scene.js';
import { Errand, machineTime, Task } from './support/tasks.js';
import { checksOf, redisFaults, snapshotOf, startLoad, untilLive } from './support/two-stores.js';

suite('booting', () => {
  it.for(['killed', 'silent', 'evicting'])(
    'with Redis %s runs on Postgres, and moves over',
    async (fault, { scene }) => {
      const { redis, settings } = await scene.both();
      const mend = await redisFaults[fault](redis);

      const queue = await scene.start(settings);

      expect(await queue.health()).toMatchObject({ driver: 'database', healthy: true });
      expect(scene.log()).toContainEqual(expect.stringContaining('falling back to the DB queue'));
      await scene.sees('completed', { id: await queue.enqueue(new Task()) });
      await mend();
      await untilLive('bullmq', queue);
      await scene.sees('completed', { id: await queue.enqueue(new Task()) });
    },
  );

  it('with Postgres down runs on Redis, and makes its schema once it is back', async ({ scene }) => {
    const { redis, postgres, settings } = await scene.both();
    await postgres.server.kill();

    const queue = await scene.start(settings);

    await scene.sees('completed', { id: await queue.enqueue(new Task()) });
    expect(checksOf(queue)).toEqual({ redis: 'pass', database: 'fail' });
    await postgres.server.restart();
    await until(() => expect(checksOf(queue).database).toBe('pass'));
    await redis.server.kill();
    await scene.sees('completed', { id: await queue.enqueue(new Task()) });
  });

  it('with both down fails, naming both, and can be tried again', async ({ scene }) => {
    const { redis, postgres, settings } = await scene.both();
    await Promise.all([redis.server.kill(), postgres.server.kill()]);
    const queue = scene.create(settings);

    await expect(queue.start()).rejects.toThrow(/Neither store answers.*Redis.*database/);

    await postgres.server.restart();
    await queue.start();
    await scene.sees('completed', { id: await queue.enqueue(new Task()) });
  });
});

suite(
  'under load',
  () => {
    it.for(Object.keys(redisFaults))(
      'with Redis %s, no enqueue is rejected, new jobs soon run from Postgres, and none is lost',
      async (fault, { scene, annotate }) => {
        const { redis, settings, direct } = await scene.both();
        const through = { ...(fault === 'silent' ? settings : direct), leaseMs: 2 * LEASE_MS };
        await scene.spawn({ ...through, worker: { concurrency: 8 } });
        const producer = await scene.client(through);
        const load = startLoad(scene, producer, 5);
        await scene.sees('completed', {}, 200);

        const mend = await redisFaults[fault](redis);
        const spoiledAt = machineTime();

        // A Redis that evicts still takes jobs until the next probe.
        const [left] = await scene.sees('driver-changed', { by: 'test', driver: 'database' });
        const newFrom = fault === 'evicting' ? left.at : spoiledAt;
        const first = await until(() => scene.seen('started').find(({ label }) => label > newFrom) ?? expect.fail());
        await annotate(`The first new job started after ${Math.round(first.at - spoiledAt)} ms`);
        // Silence takes a probe's deadline to notice.
        expect(first.at - spoiledAt).toBeLessThan(fault === 'silent' ? 5000 : 3000);
        await mend();
        await scene.sees('driver-changed', { driver: 'bullmq' }, 2);
        const ids = await load.stop();
        await until(async () => expect(await countsOf(producer)).toEqual(NONE));
        expect(scene.without('returned', ids)).toEqual([]);
      },
    );

    it.for(['killed', 'silent'])('with Postgres %s, work on Redis goes on undisturbed', async (fault, { scene }) => {
      const { postgres, settings } = await scene.both();
      const queue = await scene.start(settings);
      const load = startLoad(scene, queue);

      await redisFaults[fault](postgres);
      await until(() => expect(checksOf(queue)).toEqual({ redis: 'pass', database: 'fail' }));

      const ids = await load.stop();
      await until(() => expect(scene.without('completed', ids)).toEqual([]));
      expect(snapshotOf(queue).health.status).toBe('healthy');
      expect(scene.seen('driver-changed')).toEqual([]);
    });
  },
  { concurrent: false },
);

suite('switching', () => {
  it('is announced, logged once each way, and shown in a status that stays healthy', async ({ scene }) => {
    const { redis, direct } = await scene.both();
    const queue = await scene.start(direct);

    await redis.server.kill();
    await untilLive('database', queue);

    expect(snapshotOf(queue)).toMatchObject({ readiness: { status: 'ready' }, health: { status: 'healthy' } });
    expect(checksOf(queue)).toEqual({ redis: 'fail', database: 'pass' });
    await redis.server.restart();
    await untilLive('bullmq', queue);
    expect(checksOf(queue)).toEqual({ redis: 'pass', database: 'pass' });
    expect(scene.seen('driver-changed')).toMatchObject([
      { previous: 'bullmq', driver: 'database', reason: expect.stringContaining('Redis is unavailable') },
      { previous: 'database', driver: 'bullmq' },
    ]);
    expect(scene.log().filter((line) => /falling back|Returning/.test(line))).toHaveLength(2);
  });

  it('does not return to a Redis that keeps flapping', async ({ scene }) => {
    const { redis, settings } = await scene.both();
    const queue = await scene.start(settings);

    for (const _ of range(5)) {
      await redis.proxy.kill();
      await queue.health();
      await redis.proxy.restart();
      await sleep(1000);
    }

    expect(scene.log()).toContain('Redis is available again');
    expect(scene.seen('driver-changed')).toMatchObject([{ driver: 'database' }]);
  });

  it('does not return to a Redis that answers briefly and then goes silent', async ({ scene }) => {
    const { redis, settings } = await scene.both();
    await redis.proxy.kill();
    await scene.start(settings);
    await redis.proxy.restart();
    await scene.sees('log', { line: 'Redis is available again' });
    await sleep(1200);

    redis.proxy.swallow();

    await until(() => expect(scene.log().at(-1)).toContain('Redis is unavailable'));
    expect(scene.seen('driver-changed')).toEqual([]);
  });

  it('leaves jobs that are in Redis to wait there, and runs them when it returns', async ({ scene }) => {
    const { redis, direct } = await scene.both();
    const waiting = await (await scene.client(direct)).enqueue(new Task('in Redis'));
    await redis.server.kill();
    const queue = await scene.start(direct);
    await scene.sees('completed', { id: await queue.enqueue(new Task()) });
    expect(scene.seen('started', { id: waiting })).toEqual([]);

    await redis.server.restart();

    await scene.sees('completed', { id: waiting });
  });

  it('writes a job that Redis left unanswered to Postgres, under the same id', async ({ scene }) => {
    const { redis, postgres, settings } = await scene.both();
    const client = await scene.client(settings);
    await client.enqueue(new Errand());
    await client.enqueue(new Task(), { delayMs: 60_000 });
    redis.proxy.swallow('replies');

    const enqueued = client.enqueue(new Task('twice'));

    expect(await timed(() => enqueued)).toBeLessThan(3000);
    for (const { direct } of [redis, postgres]) {
      expect(await (await scene.client(direct)).getJob(Task, await enqueued)).toMatchObject({ state: 'waiting' });
    }
  });

  it('runs the jobs of a producer that alone has lost sight of Redis', async ({ scene }) => {
    const { redis, settings, direct } = await scene.both();
    const worker = await scene.start({ ...direct, name: 'worker' });
    const producer = await scene.client(settings);
    await redis.proxy.kill();

    await scene.sees('completed', { id: await producer.enqueue(new Task()) });

    expect([worker, producer].map((queue) => snapshotOf(queue).details.driver)).toEqual(['bullmq', 'database']);
  });

  it('refuses jobs while both stores are down, and takes the first one back', async ({ scene }) => {
    const { redis, postgres, direct } = await scene.both();
    const queue = await scene.start({ ...direct, enqueueTimeoutMs: 1000 });
    await redis.server.kill();
    await untilLive('database', queue);
    await postgres.server.kill();
    await until(() => expect(snapshotOf(queue).health.status).toBe('unhealthy'));

    expect(await errorOf(queue.enqueue(new Task('refused')))).toMatchObject({ code: 'ENQUEUE_NOT_STORED' });

    await redis.server.restart();
    await untilLive('bullmq', queue);
    await scene.sees('completed', { id: await queue.enqueue(new Task()) });
    await postgres.server.restart();
    await until(async () =>
      expect(await queue.health()).toEqual({ driver: 'bullmq', depth: 0, dlqDepth: 0, healthy: true }),
    );
    expect(scene.seen('started', { label: 'refused' })).toEqual([]);
  });

  it('says in the log why an evicting Redis is not used, and works off the jobs it holds', async ({ scene }) => {
    const { redis, direct } = await scene.both();
    const id = await (await scene.client(direct)).enqueue(new Task());
    await redisFaults.evicting(redis);

    const queue = await scene.start(direct);

    await scene.sees('completed', { id });
    expect(scene.log()).toContainEqual(expect.stringContaining('allkeys-lru'));
    expect(checksOf(queue)).toEqual({ redis: 'fail', database: 'pass' });
  });

  it('works off a Redis that is full of its own backlog, and the overflow in Postgres', async ({ scene }) => {
    const { redis, postgres, direct } = await scene.both(['--maxmemory', '4mb']);
    const producer = await scene.client(direct);
    const ids = [];
    for (const _ of range(30)) {
      ids.push(...(await producer.enqueueMany(range(100).map(() => new Task(0, { ballast: 'x'.repeat(2000) })))));
    }
    for (const store of [redis, postgres]) {
      expect((await countsOf(await scene.client(store.direct))).waiting).toBeGreaterThan(100);
    }

    const queue = await scene.start({ ...direct, worker: { concurrency: 4 } });

    await until(async () => expect(await countsOf(queue)).toEqual(NONE));
    await untilLive('bullmq', queue, producer);
    expect(
      scene
        .seen('started')
        .map(({ id }) => id)
        .sort(),
    ).toEqual(ids.sort());
  });
});

suite("driver: 'bullmq'", () => {
  it('never falls back, but still forwards', async ({ scene }) => {
    const { redis, postgres, direct } = await scene.both();
    const queue = await scene.start({ ...direct, driver: 'bullmq', enqueueTimeoutMs: 500 });
    await redis.server.kill();
    await until(() => expect(snapshotOf(queue).health.status).toBe('unhealthy'));
    const onPostgres = await scene.client(postgres.direct);
    const id = await onPostgres.enqueue(new Task());

    expect(await errorOf(queue.enqueue(new Task()))).toMatchObject({ code: 'ENQUEUE_NOT_STORED' });
    await expect(scene.start({ ...direct, driver: 'bullmq' })).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
    expect(scene.seen('started')).toEqual([]);

    await redis.server.restart();
    await scene.sees('completed', { id });
    expect(scene.seen('driver-changed')).toEqual([]);
  });
});
