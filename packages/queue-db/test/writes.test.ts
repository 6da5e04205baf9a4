import { createQueue } from '@fluojs/queue/standalone';
import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { available, sharedPostgresUrl, sharedRedisUrl, uniqueName } from '../../../tooling/servers/for-tests.js';
import {
  countsOf,
  defineWork,
  eventually,
  NONE,
  nextEvents,
  range,
  signal,
  silent,
} from '../../queue/test/conformance/harness.js';
import { connect, queueOn } from './support.js';

/** Polling is too slow to matter here, so a job that runs was announced. */
async function setup(options = {}) {
  const seen = [];
  const work = defineWork((value) => seen.push(value));
  const store = { connectionString: sharedPostgresUrl(), schema: uniqueName(), pollIntervalMs: 600_000 };
  const queue = queueOn(store, { workers: [work.worker], leaseMs: 3_000_000, ...options });
  await queue.start();
  return { ...work, ...store, queue, seen, client: await connect(store.connectionString) };
}

function kyselyOn(connectionString) {
  const pool = new pg.Pool({ connectionString });
  onTestFinished(() => pool.end());
  return { pool, db: new Kysely({ dialect: new PostgresDialect({ pool }) }) };
}

describe.runIf(available('postgres'))('in a transaction', () => {
  it('a job exists if and only if a pg client commits, even behind jobs that have run since', async () => {
    const { queue, Job, client, seen, jobName } = await setup();
    await client.query('begin');
    await queue.enqueue(new Job('rolled back'), { transaction: client });
    await client.query('rollback');
    await client.query('begin');
    const [id] = await queue.enqueueMany([new Job('committed 1'), new Job('committed 2')], { transaction: client });
    const overtaken = nextEvents(queue, 'completed');
    await queue.enqueue(new Job('plain'));
    await overtaken;
    expect(await queue.getJob(Job, id)).toBeUndefined();

    await client.query('commit');

    await eventually(() => countsOf(queue, jobName)).toEqual(NONE);
    expect(seen).toEqual(['plain', 'committed 1', 'committed 2']);
  });

  it('the same holds for Kysely', async () => {
    const { queue, Job, seen, jobName, connectionString } = await setup();
    const { db } = kyselyOn(connectionString);

    const failing = db.transaction().execute(async (transaction) => {
      await queue.enqueue(new Job('rolled back'), { transaction });
      throw new Error('changed my mind');
    });
    await expect(failing).rejects.toThrow('changed my mind');
    await db.transaction().execute((transaction) => queue.enqueue(new Job('committed'), { transaction }));

    await eventually(() => countsOf(queue, jobName)).toEqual(NONE);
    expect(seen).toEqual(['committed']);
  });

  it('a whole pool or Kysely instance is refused, since it would commit at once', async () => {
    const { queue, Job, connectionString } = await setup();

    for (const transaction of Object.values(kyselyOn(connectionString))) {
      await expect(queue.enqueue(new Job(), { transaction })).rejects.toThrow(
        'but got a whole Kysely instance or pool',
      );
    }
  });

  it.runIf(available('redis'))('a debounced job is forwarded to Redis while its predecessor runs there', async () => {
    const seen = [];
    const release = signal();
    const { Job, worker } = defineWork((value) => seen.push(value) && release.fired, { concurrency: 2 });
    const { queue, client } = await setup({ workers: [worker], redis: sharedRedisUrl(), prefix: uniqueName() });

    for (const value of ['first', 'last']) {
      await client.query('begin');
      await queue.enqueue(new Job(value), { transaction: client, debounce: { key: 'one', ms: 10 } });
      await client.query('commit');
      await eventually(() => seen).toContain(value);
    }
    release.fire();
  });

  it.runIf(available('redis'))('a queue without Postgres refuses', async () => {
    const { client } = await setup();
    const queue = createQueue({ redis: sharedRedisUrl(), prefix: uniqueName(), logger: silent });
    onTestFinished(() => queue.stop());

    await expect(queue.port.enqueue('q', 'n', {}, { transaction: client })).rejects.toThrow('needs a Postgres server');
  });

  it('a held key makes only its own callers wait, and a rollback frees it', async () => {
    const { queue, Job, client } = await setup({ runWorkers: false, enqueueTimeoutMs: 30_000 });
    await client.query('begin');
    const rolledBack = await queue.enqueue(new Job(), { uniqueKey: 'held', transaction: client });

    const waiting = queue.enqueue(new Job(), { uniqueKey: 'held' });
    await Promise.all(range(20).map((n) => queue.enqueue(new Job(), n % 2 ? { uniqueKey: `free ${n}` } : {})));
    await client.query('rollback');

    const id = await waiting;
    expect(id).not.toBe(rolledBack);
    expect(await queue.getJob(Job, id)).toMatchObject({ state: 'waiting' });
  });
});

describe.runIf(available('postgres'))('a job that the store rejects', () => {
  async function picky() {
    const context = await setup({ runWorkers: false });
    await context.client.query(`alter table ${context.schema}.jobs add check (payload not like '%secret%')`);
    return context;
  }

  it('fails only its own call, out of 64 that share a write', async () => {
    const { queue, Job, jobName } = await picky();

    const results = await Promise.allSettled(range(64).map((n) => queue.enqueue(new Job(n === 40 ? 'secret' : n))));

    expect(results.filter(({ status }) => status === 'rejected')).toEqual([results[40]]);
    expect(results[40].reason).toMatchObject({ code: 'ENQUEUE_NOT_STORED', cause: { code: 'STORE_REJECTED' } });
    expect(JSON.stringify(results[40].reason.cause) + results[40].reason.stack).not.toContain('secret');
    expect(await countsOf(queue, jobName)).toEqual({ ...NONE, waiting: 63 });
  });

  it('makes enqueueMany say which jobs were stored', async () => {
    const { queue, Job, jobName } = await picky();

    const { jobs } = await queue
      .enqueueMany(range(5000).map((n) => new Job(n === 2500 ? 'secret' : n)))
      .catch((error) => error);

    expect([0, 2500, 4999].map((index) => jobs[index].outcome)).toEqual(['stored', 'not-stored', 'not-stored']);
    expect((await countsOf(queue, jobName)).waiting).toBe(jobs.filter(({ outcome }) => outcome === 'stored').length);
  });
});

it.runIf(available('postgres'))('keeps no row for a completed job', async () => {
  const { queue, Job, client, schema } = await setup();
  const completed = nextEvents(queue, 'completed', 2000);

  await queue.enqueueMany(range(2000).map((n) => new Job(n)));
  await completed;

  expect(
    (await client.query(`select from ${schema}.jobs union all select from ${schema}.finished_jobs`)).rowCount,
  ).toBe(0);
});
