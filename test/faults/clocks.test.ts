import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { countsOf, it, LEASE_MS, NONE, onEach, range, suite, until } from './support/scene.js';
import { machineTime, Task } from './support/tasks.js';

const FIVE_MINUTES = 300_000;

const untilTime = (time: number) => sleep(Math.max(time - Date.now(), 0));
const scheduleOf = async (queue) => (await queue.listSchedules())[0];

/** A schedule with `count` ticks, `gapMs` apart, and then none for the rest of the minute. */
function ticksFrom(earliest: number, count: number, gapMs = 1000) {
  const ticks = range(count).map((index) => Math.ceil(earliest / 1000) * 1000 + index * gapMs);
  return { ticks, cron: `${ticks.map((tick) => new Date(tick).getUTCSeconds())} * * * * *` };
}

async function skewedPair(scene, settings) {
  const [producer] = await Promise.all([
    scene.spawn({ ...settings, name: 'fast', clockOffsetMs: FIVE_MINUTES, runWorkers: false }),
    scene.spawn({ ...settings, name: 'slow', clockOffsetMs: -FIVE_MINUTES }),
  ]);
  return producer;
}

suite('with the producer five minutes fast and the worker five minutes slow', () => {
  it('Postgres keeps delays, backoff and leases exact', async ({ scene }) => {
    const { direct } = await scene.postgres();
    const producer = await skewedPair(scene, { ...direct, leaseMs: LEASE_MS, worker: { concurrency: 4 } });
    const long = await producer.enqueue('long', { sleepMs: 2 * LEASE_MS });
    await scene.sees('started', { id: long });
    await scene.spawn({ ...direct, name: 'fast worker', leaseMs: LEASE_MS, clockOffsetMs: FIVE_MINUTES });

    const enqueuedAt = machineTime();
    const options = { delayMs: 1000, attempts: 2, backoff: { type: 'fixed', delayMs: 1000 } };
    const [first, second] = await scene.sees('started', { id: await producer.enqueue(1, { failures: 1 }, options) }, 2);

    expect(first.at - enqueuedAt).toBeGreaterThanOrEqual(1000);
    expect(second.at - first.at).toBeGreaterThanOrEqual(1000);
    await scene.sees('completed', { id: long });
    expect(scene.seen('started', { id: long })).toHaveLength(1);
  });

  it('Redis runs immediate jobs and keeps leases, but a delay is off by the difference', async ({ scene }) => {
    const { direct } = await scene.redis();
    const producer = await skewedPair(scene, { ...direct, leaseMs: LEASE_MS, worker: { concurrency: 4 } });

    const long = await producer.enqueue('long', { sleepMs: 2 * LEASE_MS });
    const delayed = await producer.enqueue('delayed', {}, { delayMs: 100 });

    await scene.sees('completed', { id: long });
    expect(scene.seen('started')).toMatchObject([{ id: long }]);
    const { state, runAt } = await (await scene.client(direct)).getJob(Task, delayed);
    expect(state).toBe('delayed');
    expect(runAt - Date.now()).toBeGreaterThan(FIVE_MINUTES - 60_000);
  });
});

onEach(['redis', 'postgres', 'both'], (kind) => {
  it('makes one job per tick while five processes with wrong clocks restart', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const { ticks, cron } = ticksFrom(Date.now() + 12_000, 6, 2000);
    const settings = (index) => ({
      ...direct,
      leaseMs: LEASE_MS,
      keepCompletedMs: 3_600_000,
      clockOffsetMs: (index - 2) * 7000,
      worker: { schedule: { cron } },
    });
    const fleet = await Promise.all(range(5).map((index) => scene.spawn(settings(index))));
    const client = await scene.client(direct);

    for (const [index, child] of fleet.entries()) {
      await untilTime(ticks[index]);
      await (index % 2 ? child.kill() : child.terminate());
      fleet[index] = await scene.spawn(settings(index));
    }

    await until(async () => expect((await scheduleOf(client)).lastRunAt).toEqual(new Date(ticks.at(-1))));
    await until(async () => expect(await countsOf(client)).toEqual({ ...NONE, completed: expect.any(Number) }));
    // On Redis alone, each of the two kills may repeat the tick that it interrupts.
    const repeats = (await countsOf(client)).completed - ticks.length;
    expect(kind === 'redis' ? [0, 1, 2] : [0]).toContain(repeats);
  });

  it('runs one job for the ticks missed while every process was dead', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const { ticks, cron } = ticksFrom(Date.now() + 10_000, 2);
    const settings = { ...direct, worker: { schedule: { cron } } };
    const client = await scene.client(direct);
    const before = await scene.spawn(settings);
    await until(async () => expect(await scheduleOf(client)).toBeDefined());
    await before.kill();
    await untilTime(ticks.at(-1) + 100);

    const fleet = await Promise.all(range(3).map(() => scene.start(settings)));

    await scene.sees('completed');
    await Promise.all(fleet.map((queue) => queue.stop()));
    expect(scene.seen('started')).toHaveLength(1);
    expect(await countsOf(client)).toEqual(NONE);
  });

  it('stops a schedule that a deploy has removed', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const old = await scene.start({ ...direct, worker: { schedule: { cron: '* * * * * *' } } });
    const queue = await scene.start(direct);
    await scene.sees('completed');

    await old.stop();
    const stoppedAt = Date.now();
    await sleep(2500);

    expect((await scheduleOf(queue)).lastRunAt.getTime()).toBeLessThanOrEqual(stoppedAt);
    expect(await countsOf(queue)).toEqual(NONE);
  });
});

suite('a graceful stop on Redis', () => {
  it('finishes the tick that it is firing, so that no other process repeats it', async ({ scene }) => {
    const { proxy, admin, settings, direct } = await scene.redis();
    const { ticks, cron } = ticksFrom(Date.now() + 4000, 1);
    const queue = await scene.start({ ...settings, workerShutdownTimeoutMs: 5000, worker: { schedule: { cron } } });
    const client = await scene.client(direct);
    await until(async () => expect(await scheduleOf(client)).toBeDefined());
    proxy.delay(150);

    // The firing has begun, and its next step is the one that adds the job.
    await until(async () => expect(await admin.keys('*:firing:*')).toHaveLength(1));
    await queue.stop();

    expect((await scheduleOf(client)).lastRunAt).toEqual(new Date(ticks[0]));
  });
});
