import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { untilClaimable } from './support/raw-claims.js';
import { countsOf, it, NONE, onEach, range, suite, until } from './support/scene.js';
import { Errand, machineTime, Task } from './support/tasks.js';

/** Runs each task over and over, all at once, for `durationMs`. The first error fails the test. */
async function overlap(durationMs, tasks) {
  const end = machineTime() + durationMs;
  const repeat = async (task) => {
    for (let round = 0; machineTime() < end; round++) await task(round);
  };
  await Promise.all(tasks.map(repeat));
}

async function expectToDrain(queue) {
  await until(async () => expect(await countsOf(queue)).toMatchObject({ waiting: 0, delayed: 0, active: 0 }));
}

onEach(['redis', 'postgres', 'both', 'embedded'], (kind) => {
  it("answers racing keyed enqueues with a real job's id while jobs run, retry and replay", async ({ scene }) => {
    const { settings, direct = settings } = await scene[kind]();
    const [worker] = await Promise.all(range(2).map(() => scene.start({ ...direct, worker: { concurrency: 4 } })));
    const producers = await Promise.all(range(4).map(() => scene.client(direct)));
    const keysById = new Map();
    const produce = (producer, index) => async (round) => {
      const uniqueKey = `key ${(round * 3 + index) % 10}`;
      const options = { uniqueKey, attempts: 2, backoff: { type: 'fixed', delayMs: 5 } };
      keysById.set(await producer.enqueue(new Task(uniqueKey, { failures: round % 3 }), options), uniqueKey);
    };

    await overlap(4000, [...producers.map(produce), () => worker.replayDeadLetters('task').then(() => sleep(100))]);

    await expectToDrain(worker);
    expect(keysById.size).toBeGreaterThan(10);
    expect(new Map(scene.seen('started').map(({ id, label }) => [id, label]))).toEqual(keysById);
    for (const key of range(10)) {
      await scene.sees('completed', { id: await worker.enqueue(new Task(), { uniqueKey: `key ${key}` }) });
    }
  });
});

onEach(['redis', 'postgres'], (kind) => {
  it('starts one due job behind 100,000 that are delayed and more urgent, or in another queue', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const client = await scene.client(direct);
    const many = (Job) => range(50_000).map(() => new Job());
    await client.enqueueMany(many(Task), { delayMs: 3_600_000, priority: -10 });
    await client.enqueueMany(many(Errand), { priority: -10 });
    const id = await client.enqueue(new Task('due'));

    await scene.start({ ...direct, runWorkers: ['task'] });

    await until(() => expect(scene.seen('started')).toMatchObject([{ id }]), 5000);
  });
});

suite('on Postgres', () => {
  it('never answers with the id of a job whose transaction rolls back', async ({ scene }) => {
    const { direct, connect } = await scene.postgres();
    const worker = await scene.start({ ...direct, worker: { concurrency: 4 } });
    const producers = await Promise.all(range(4).map(() => scene.client(direct)));
    const transaction = await connect();
    const ids = new Set();
    const keyOf = (round) => ({ uniqueKey: `key ${round % 10}` });

    await overlap(3000, [
      ...producers.map((producer) => async (round) => ids.add(await producer.enqueue(new Task(), keyOf(round)))),
      async (round) => {
        await transaction.query('begin');
        await worker.enqueue(new Task('rolled back'), { ...keyOf(round), transaction });
        await sleep(20);
        await transaction.query('rollback');
      },
    ]);

    await expectToDrain(worker);
    expect(scene.without('started', [...ids])).toEqual([]);
    expect(scene.seen('started', { label: 'rolled back' })).toEqual([]);
  });

  it('lets no deadlock reach a caller when renewals, outcomes, pruning and keyed batches overlap', async ({
    scene,
  }) => {
    const { direct } = await scene.postgres({ deadlock_timeout: '100ms' });
    const retention = { keepCompletedMs: 1, keepFailedMs: 1 };
    const settings = { ...direct, ...retention, leaseMs: 1000, worker: { concurrency: 32 } };
    const fleet = await Promise.all(range(3).map(() => scene.start(settings)));
    const keys = range(40).map((index) => `key ${index}`);
    const ids = new Set();
    const produce = (queue, index) => async (round) => {
      const task = new Task(round, { sleepMs: (round % 4) * 100, failures: Number(round % 5 === 0) });
      // Calls made in one tick share a statement, and neighbours take the keys in opposite orders.
      const calls = (index % 2 ? keys : keys.toReversed()).flatMap((key) => [
        queue.enqueue(task, { uniqueKey: key }),
        queue.enqueue(new Errand(), { debounce: { key, ms: 20 } }),
      ]);
      for (const [position, id] of (await Promise.all(calls)).entries()) if (position % 2 === 0) ids.add(id);
    };

    await overlap(6000, [
      ...fleet.map(produce),
      () => fleet[0].replayDeadLetters('task').then(() => sleep(50)),
      () => fleet[1].discardDeadLetters('task').then(() => sleep(50)),
    ]);

    await expectToDrain(fleet[0]);
    expect(scene.without('started', [...ids])).toEqual([]);
    expect(scene.log().filter((line) => /deadlock|unavailable/.test(line))).toEqual([]);
  });

  it('keeps claims within their limit and their cost flat, with stale statistics and an old snapshot', async ({
    scene,
  }) => {
    const [rounds, jobsPerRound, limit] = [8, 2000, 50];
    const { direct, connect } = await scene.postgres({ autovacuum: 'off' });
    const [admin, snapshot] = [await connect(), await connect()];
    await (await scene.client(direct)).stop();
    await admin.query('analyze');
    await snapshot.query('begin isolation level repeatable read; select from fluo_queue.jobs');

    // A backend reports its counters when it ends. Blocks stand for time, and do not depend on the machine's load.
    async function blocksReadSoFar() {
      const backends = `select from pg_stat_activity where application_name = 'fluo-queue'`;
      await until(async () => expect((await admin.query(backends)).rowCount).toBe(0));
      const { rows } = await admin.query(`select heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read as blocks
        from pg_statio_user_tables where relname = 'jobs'`);
      return Number(rows[0].blocks);
    }

    async function fillAndDrain() {
      const client = await scene.client(direct);
      await client.enqueueMany(range(jobsPerRound).map(() => new Task()));
      await client.stop();
      const before = await blocksReadSoFar();
      const { driver, source } = await untilClaimable(scene, direct);
      for (const _ of range(jobsPerRound / limit)) {
        const jobs = await source.claim(limit);
        expect(jobs).toHaveLength(limit);
        await driver.settle(jobs.map((job) => ({ kind: 'completed', job, keep: false })));
      }
      await driver.close();
      return (await blocksReadSoFar()) - before;
    }

    const costs = [];
    for (const _ of range(rounds)) costs.push(await fillAndDrain());

    expect(costs[0]).toBeGreaterThan(0);
    expect(costs.at(-1)).toBeLessThan(2 * costs[0]);
    expect(await countsOf(await scene.client(direct))).toEqual(NONE);
  });
});
