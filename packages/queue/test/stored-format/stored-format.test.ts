// Each folder here holds what one release stored. None is ever edited: later releases must open all of them.
import { readdirSync, readFileSync } from 'node:fs';
import { createQueue } from '@fluojs/queue/standalone';
import { postgresDriver } from '@fluojs/queue-db';
import { Redis } from 'ioredis';
import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { available, freshDatabaseUrl } from '../../../../tooling/servers/for-tests.js';
import { startRedis } from '../../../../tooling/servers/index.js';
import { eventually, signal, silent } from '../conformance/harness.js';
import { Parcel, workers } from './jobs.js';

const read = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8');

const restore = {
  async postgres(release: string) {
    const connectionString = await freshDatabaseUrl();
    const client = new pg.Client(connectionString);
    await client.connect();
    const statements = `set check_function_bodies = off; ${read(`${release}/postgres.sql`)}`;
    await client.query(statements).finally(() => client.end());
    return { database: postgresDriver({ connectionString }) };
  },
  async redis(release: string) {
    const server = await startRedis();
    onTestFinished(() => server.stop());
    const client = new Redis(server.url);
    for (const line of read(`${release}/redis.jsonl`).trim().split('\n')) await client.call(...JSON.parse(line));
    client.disconnect();
    return { redis: server.url };
  },
};

const releases = readdirSync(new URL('.', import.meta.url)).filter((name) => /^\d/.test(name));

describe.each(releases)('what %s stored', (release) => {
  for (const store of ['postgres', 'redis'] as const) {
    it.runIf(available(store))(`opens on ${store}, and its jobs finish`, async () => {
      const runs = [];
      const swept = signal();
      const queue = createQueue({
        ...(await restore[store](release)),
        leaseMs: 1000,
        keepCompletedMs: Number.POSITIVE_INFINITY,
        logger: silent,
        workers: workers((job, { attempt }) => void runs.push({ job, attempt }), swept.fire),
      });
      onTestFinished(() => queue.stop());
      const only = async (state) => {
        const { jobs } = await queue.listJobs(Parcel, { state });
        expect(jobs).toHaveLength(1);
        return jobs[0];
      };

      expect((await queue.stats()).queues).toMatchObject([
        { queue: 'post', paused: true },
        { queue: 'sweep', paused: true },
      ]);
      expect(await only('completed')).toMatchObject({ result: { delivered: true }, attemptsMade: 1 });
      expect(await only('delayed')).toMatchObject({ runAt: new Date('2099-01-01T00:00:00Z') });
      expect((await queue.inspectDeadLetters('parcel')).records).toMatchObject([
        { jobId: (await only('dead')).id, errorMessage: 'No such street', payload: { label: 'dead' } },
      ]);
      expect(await queue.listSchedules()).toMatchObject([
        { jobName: 'sweep', cron: '* * * * * *', timezone: 'Asia/Seoul', lastRunAt: expect.any(Date) },
      ]);
      const holder = await queue.enqueue(new Parcel('duplicate'), { uniqueKey: 'only-one' });
      expect(await queue.getJob(Parcel, holder)).toMatchObject({ payload: { label: 'urgent' }, priority: -10 });

      expect(await queue.replayDeadLetters('parcel')).toBe(1);
      await Promise.all([queue.resume(Parcel), queue.resume('sweep')]);
      await queue.start();

      await swept.fired;
      await eventually(async () => (await queue.stats()).queues[0].counts).toEqual({
        waiting: 0,
        delayed: 1,
        active: 0,
        completed: 7,
        dead: 0,
      });
      const labels = ['active', 'dead', 'debounced', 'retried', 'urgent', 'waiting'];
      expect(runs.toSorted((one, other) => one.job.label.localeCompare(other.job.label))).toStrictEqual(
        labels.map((label) => ({ job: new Parcel(label), attempt: label === 'retried' ? 2 : 1 })),
      );
    });
  }
});
