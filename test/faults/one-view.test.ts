import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { countsOf, errorOf, it, NONE, range, suite, timed, until } from './support/scene.js';
import { Errand, machineTime, Task } from './support/tasks.js';
import { checksOf, redisFaults, untilLive } from './support/two-stores.js';

const LATER = { delayMs: 600_000 };
const idsOf = (jobs) => jobs.map((job) => job.id ?? job.jobId).sort();

/** Both stores, each with one delayed job and one dead one. */
async function stocked(scene) {
  const stores = await scene.both();
  const held = {};
  for (const name of ['redis', 'postgres']) {
    const queue = await scene.start({ ...stores[name].direct, name: 'stocker' });
    const dead = await queue.enqueue(new Task(name, { onlyIn: 'stocker', failures: 1 }));
    await scene.sees('dead', { id: dead });
    held[name] = { dead, delayed: await queue.enqueue(new Task(name), LATER) };
    await queue.stop();
  }
  return { ...stores, held };
}

suite('one view of two stores', () => {
  it('covers both in lookup, lists, stats, health, inspection, replay and cancel', async ({ scene }) => {
    const { direct, held } = await stocked(scene);
    const [dead, delayed] = ['dead', 'delayed'].map((state) => [held.redis[state], held.postgres[state]].sort());
    const queue = await scene.start(direct);

    expect(await queue.health()).toEqual({ driver: 'bullmq', depth: 2, dlqDepth: 2, healthy: true });
    expect(await countsOf(queue)).toEqual({ ...NONE, delayed: 2, dead: 2 });
    expect(idsOf((await queue.inspectDeadLetters('task')).records)).toEqual(dead);
    const first = await queue.listJobs(Task, { state: 'delayed', limit: 1 });
    const second = await queue.listJobs(Task, { state: 'delayed', limit: 1, cursor: first.cursor });
    expect([idsOf([...first.jobs, ...second.jobs]), second.cursor]).toEqual([delayed, undefined]);
    for (const id of delayed) {
      expect(await queue.getJob(Task, id)).toMatchObject({ state: 'delayed' });
      expect(await queue.cancel(Task, id)).toBe(true);
    }
    expect(await queue.replayDeadLetters('task')).toBe(2);
    expect(idsOf(await scene.sees('completed', {}, 2))).toEqual(dead);
  });

  it.for([
    ['redis', 'killed', 'postgres'],
    ['redis', 'silent', 'postgres'],
    ['postgres', 'killed', 'redis'],
    ['postgres', 'silent', 'redis'],
  ])('with %s %s gives the rest as partial, and never reports absence', async ([down, fault, up], { scene }) => {
    const stores = await stocked(scene);
    const { held } = stores;
    const queue = await scene.client(stores.settings);
    await redisFaults[fault](stores[down]);

    // The first call comes before any probe has noticed.
    for (const _ of range(3)) {
      expect(await queue.health()).toMatchObject({ depth: 1, dlqDepth: 1, healthy: true, partial: true });
    }
    const reads = Promise.all([
      queue.health(),
      queue.stats(),
      queue.listJobs(Task, { state: 'delayed' }),
      queue.inspectDeadLetters('task'),
    ]);
    expect(await timed(() => reads)).toBeLessThan(2000);
    expect(await reads).toMatchObject([
      { partial: true },
      { partial: true, queues: expect.arrayContaining([expect.objectContaining({ queue: 'task' })]) },
      { partial: true, jobs: [{ id: held[up].delayed }] },
      { partial: true, records: [{ jobId: held[up].dead }] },
    ]);
    for (const call of ['getJob', 'cancel']) {
      expect(await errorOf(queue[call](Task, held[down].delayed))).toMatchObject({ code: 'STORE_UNAVAILABLE' });
      expect(await queue[call](Task, held[up].delayed)).toBeTruthy();
    }
    await expect(queue.replayDeadLetters('task')).rejects.toThrow(
      '1 dead job(s) were replayed, but one store may hold',
    );
  });
});

suite('with Postgres down', () => {
  it('the last known pause state still governs Redis, and cannot be changed', async ({ scene }) => {
    const { postgres, direct } = await scene.both();
    await (await scene.client(direct)).pause(Task);
    const queue = await scene.start(direct);
    await postgres.server.kill();
    await until(() => expect(checksOf(queue).database).toBe('fail'));

    const paused = await queue.enqueue(new Task());
    await scene.sees('completed', { id: await queue.enqueue(new Errand()) });

    for (const call of [queue.resume(Task), queue.pause(Errand)].map(errorOf)) {
      expect(await call).toMatchObject({ code: 'STORE_UNAVAILABLE' });
    }
    expect(scene.seen('started', { id: paused })).toEqual([]);
    expect((await queue.stats()).queues).toContainEqual(expect.objectContaining({ queue: 'task', paused: true }));
    await postgres.server.restart();
    await (await scene.client(direct)).resume(Task);
    await scene.sees('completed', { id: paused });
  });

  it('schedules wait, and go on when it is back', async ({ scene }) => {
    const { postgres, direct } = await scene.both();
    const queue = await scene.start({ ...direct, worker: { schedule: { cron: '* * * * * *' } } });
    await scene.sees('completed', { by: 'test' });
    await postgres.server.kill();
    await until(() => expect(checksOf(queue).database).toBe('fail'));
    await until(async () => expect(await countsOf(queue)).toEqual(NONE));
    const ticks = scene.seen('started').length;

    await sleep(2500);

    expect(scene.seen('started')).toHaveLength(ticks);
    await postgres.server.restart();
    await scene.sees('started', {}, ticks + 3);
  });
});

suite('job controls through a switch', () => {
  it('a pause holds in both stores, both ways', async ({ scene }) => {
    const { redis, direct } = await scene.both();
    await (await scene.client(direct)).pause(Task);
    const queue = await scene.start(direct);
    const ids = [await queue.enqueue(new Task())];

    for (const [change, live] of [
      ['kill', 'database'],
      ['restart', 'bullmq'],
    ]) {
      await redis.server[change]();
      await untilLive(live, queue);
      ids.push(await queue.enqueue(new Task()));
      await scene.sees('completed', { id: await queue.enqueue(new Errand()) });
    }

    expect(scene.without('started', ids)).toEqual(ids);
    await queue.resume(Task);
    await until(() => expect(scene.without('completed', ids)).toEqual([]));
  });

  it('delays, priorities, debouncing and keys given during the outage hold after it', async ({ scene }) => {
    const { redis, direct } = await scene.both();
    await redis.server.kill();
    const producer = await scene.client(direct);
    const enqueuedAt = machineTime();
    await producer.enqueue(new Task('delayed'), { delayMs: 7000 });
    await producer.enqueue(new Task('low'), { priority: 5, uniqueKey: 'one' });
    await producer.enqueue(new Task('repeat'), { uniqueKey: 'one' });
    await producer.enqueue(new Task('high'), { priority: -5 });
    for (const label of ['replaced', 'debounced']) {
      await producer.enqueue(new Errand(label), { debounce: { key: 'one', ms: 2000 } });
    }
    await redis.server.restart();

    await scene.start(direct);

    const runs = await scene.sees('started', {}, 4);
    expect(runs.map(({ label }) => label).filter((label) => label !== 'debounced')).toEqual(['high', 'low', 'delayed']);
    expect(scene.seen('started', { label: 'delayed' })[0].at - enqueuedAt).toBeGreaterThanOrEqual(7000);
  });

  it('a running job is renewed, settled and cancelled in the store it came from', async ({ scene }) => {
    const { redis, postgres, direct } = await scene.both();
    const queue = await scene.start({ ...direct, keepCompletedMs: 60_000, worker: { concurrency: 3 } });
    const gate = scene.gate();
    const fromRedis = await queue.enqueue(new Task('from Redis', gate.script));
    await scene.sees('started', { id: fromRedis });
    await redis.server.kill();
    const fromPostgres = await queue.enqueue(new Task('from Postgres', gate.script));
    const cancelled = await queue.enqueue(new Task('cancelled', { untilAborted: true }));
    await scene.sees('started', {}, 3);
    await redis.server.restart();
    await untilLive('bullmq', queue);

    expect(await (await scene.client(direct)).cancel(Task, cancelled)).toBe(true);
    gate.open();

    await scene.sees('aborted', { id: cancelled });
    await scene.sees('completed', {}, 2);
    for (const [store, id] of [
      [redis, fromRedis],
      [postgres, fromPostgres],
    ]) {
      expect(await (await scene.client(store.direct)).getJob(Task, id)).toMatchObject({ state: 'completed' });
    }
    expect(scene.seen('started')).toHaveLength(3);
  });

  it('a schedule misses no tick', async ({ scene }) => {
    const { redis, direct } = await scene.both();
    const queue = await scene.start({ ...direct, leaseMs: 4000, worker: { schedule: { cron: '* * * * * *' } } });
    const lastTick = async () => (await queue.listSchedules())[0].lastRunAt.getTime();
    const firstTick = await until(lastTick);

    await redis.server.kill();
    await untilLive('database', queue);
    await scene.sees('completed', {}, scene.seen('completed').length + 2);
    await redis.server.restart();
    await untilLive('bullmq', queue);

    await until(async () => {
      const ticks = ((await lastTick()) - firstTick) / 1000 + 1;
      expect(new Set(idsOf(scene.seen('started'))).size).toBe(ticks);
    });
  });
});
