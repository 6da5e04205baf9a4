import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { countsOf, defineWork, eventually, nextEvents, range, type StoreUnderTest, signal } from './harness.js';

export function reading(store: StoreUnderTest) {
  it('shows a job in each state, in getJob, listJobs, stats and health', async () => {
    const release = signal();
    const { Job, worker, jobName } = defineWork((state) => {
      if (state === 'dead') throw new Error('no');
      return state === 'active' ? release.fired : undefined;
    });
    const queue = await store.start({ workers: [worker], keepCompletedMs: 60_000 });
    const before = await queue.health();
    const ids = {};
    for (const state of ['completed', 'dead', 'active', 'waiting', 'delayed']) {
      ids[state] = await queue.enqueue(new Job(state), { priority: 7, delayMs: state === 'delayed' ? 60_000 : 0 });
    }

    await eventually(() => countsOf(queue, jobName)).toEqual({
      waiting: 1,
      delayed: 1,
      active: 1,
      completed: 1,
      dead: 1,
    });
    await sleep(150);
    for (const [state, id] of Object.entries(ids)) {
      const job = await queue.getJob(Job, id);
      expect(job).toMatchObject({ id, state, jobName, queue: jobName, payload: { value: state }, priority: 7 });
      expect(Math.abs(job.createdAt - Date.now())).toBeLessThan(30_000);
      expect(await queue.listJobs(Job, { state })).toEqual({ jobs: [job] });
    }
    const stats = (await queue.stats()).queues.find(({ queue: name }) => name === jobName);
    expect(stats.oldestWaitMs).toBeGreaterThanOrEqual(149);
    expect(await queue.port.health()).toEqual({
      driver: ['bullmq', 'failover'].includes(store.name) ? 'bullmq' : 'database',
      depth: before.depth + 3,
      dlqDepth: before.dlqDepth + 1,
      healthy: true,
    });
    release.fire();
  });

  async function allPages(queue, Job, state) {
    const pages = [];
    let cursor: string | undefined;
    do {
      const page = await queue.listJobs(Job, { state, limit: 10, cursor });
      pages.push(page.jobs);
      cursor = page.cursor;
    } while (cursor);
    return pages;
  }

  it('pages through waiting jobs in the order they will run, and dead ones newest first', async () => {
    const { Job, worker } = defineWork(() => Promise.reject(new Error('no')));
    const queue = store.create({ workers: [worker] });
    const usual = await queue.enqueueMany(range(18).map(() => new Job()));
    const urgent = await queue.enqueueMany(
      range(12).map(() => new Job()),
      { priority: -5 },
    );

    const waiting = await allPages(queue, Job, 'waiting');
    expect(waiting.map((page) => page.length)).toEqual([10, 10, 10]);
    expect(waiting.flat().map(({ id }) => id)).toEqual([...urgent, ...usual]);

    const died = nextEvents(queue, 'dead', 30);
    await queue.start();
    await died;
    const dead = (await allPages(queue, Job, 'dead')).flat();
    expect(dead.map(({ id }) => id).sort()).toEqual([...usual, ...urgent]);
    const times = dead.map(({ finishedAt }) => +finishedAt);
    expect(times).toEqual(times.toSorted((one, other) => other - one));
  });

  it('ends a page of large jobs early, yet shows every dead letter that was asked for', async () => {
    const { Job, jobName, worker } = defineWork(() => Promise.reject(new Error('no')));
    const queue = store.create({ workers: [worker] });
    const ids = await queue.enqueueMany(range(3).map(() => new Job('x'.repeat(9 * 1024 * 1024))));

    const pages = await allPages(queue, Job, 'waiting');
    expect(pages.map((page) => page.map(({ id }) => id))).toEqual([ids.slice(0, 2), ids.slice(2)]);

    await Promise.all([nextEvents(queue, 'dead', 3), queue.start()]);
    const { records } = await queue.inspectDeadLetters(jobName);
    expect(records.map(({ jobId }) => jobId).sort()).toEqual(ids);
  });

  it('gives an empty page for an unknown queue, and refuses a made-up cursor', async () => {
    const queue = store.create();

    expect(await queue.listJobs('unknown')).toEqual({ jobs: [] });
    await expect(queue.listJobs('unknown', { cursor: "x'); --" })).rejects.toMatchObject({ code: 'INVALID_OPTION' });
    await queue.resume('unknown');
    expect((await queue.stats()).queues.map(({ queue: name }) => name)).not.toContain('unknown');
  });
}
