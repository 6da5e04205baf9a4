import { expect, it } from 'vitest';
import { uniqueName } from '../../../../tooling/servers/for-tests.js';
import {
  countsOf,
  defineWork,
  eventually,
  NONE,
  nextEvents,
  range,
  recordingLogger,
  type StoreUnderTest,
} from './harness.js';

export function deadLetters(store: StoreUnderTest) {
  /** A queue in which `count` jobs have died, one after another, and whose worker succeeds from now on. */
  async function withDeadJobs(count: number, options = {}, workerOptions = {}) {
    const reruns = [];
    let broken = true;
    const work = defineWork((value, { attempt }) => {
      if (broken) throw new Error(`failed on ${value}`);
      reruns.push({ value, attempt });
    }, workerOptions);
    const queue = await store.start({ workers: [work.worker], ...options });
    const dead = nextEvents(queue, 'dead', count);
    const ids = await queue.enqueueMany(range(count).map((value) => new work.Job(value)));
    await dead;
    broken = false;
    return { ...work, queue, ids, reruns };
  }

  it('records a job that has used its attempts, and keeps its payload out of the log', async () => {
    const logger = recordingLogger();
    const { Job, worker, jobName } = defineWork((value) => Promise.reject(new Error(`bad card ${value.card}`)), {
      attempts: 2,
    });
    const queue = await store.start({ workers: [worker], logger });
    const dead = nextEvents(queue, 'dead');
    const value = { card: '4242-4242', at: new Date(9) };

    const jobId = await queue.enqueue(new Job(value));

    await dead;
    const reader = store.create();
    expect(await reader.inspectDeadLetters(jobName)).toEqual({
      malformedRecordCount: 0,
      records: [
        {
          ...{ jobId, jobName, queue: jobName, attemptsMade: 2, payload: { value } },
          errorMessage: 'bad card 4242-4242',
          errorStack: expect.stringContaining('dead-letters.ts'),
          failedAt: expect.stringMatching(/^\d{4}-.*Z$/),
        },
      ],
    });
    expect(reader.createPlatformStatusSnapshot().details.lifecycleState).toBe('idle');
    expect(logger.lines.join()).toContain(jobId);
    expect(logger.lines.join()).not.toContain('4242-4242');
  });

  it('shows exactly one bounded, storable record whatever is thrown', async () => {
    const cycle = { name: 'cycle' };
    cycle.self = cycle;
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    const cases = [
      ['a string', 'a string'],
      [null, 'null'],
      [undefined, 'undefined'],
      [cycle, expect.stringContaining('Circular')],
      [proxy, expect.stringContaining('cannot be read')],
      [new Error('NUL \0 half \ud83d'), 'NUL \uFFFD half \uFFFD'],
      [new Error('x'.repeat(1e7)), `${'x'.repeat(4095)}…`],
      [Object.assign(new Error('give up'), { name: 'UnrecoverableError' }), 'give up'],
    ];
    const { Job, worker, jobName } = defineWork((index) => Promise.reject(cases[index][0]), { attempts: 2 });
    const queue = await store.start({ workers: [worker] });
    const dead = nextEvents(queue, 'dead', cases.length);

    await queue.enqueueMany(cases.map((_, index) => new Job(index)));

    await dead;
    const records = (await queue.inspectDeadLetters(jobName)).records.toSorted(
      (a, b) => a.payload.value - b.payload.value,
    );
    expect(records.map(({ errorMessage }) => errorMessage)).toEqual(cases.map(([, message]) => message));
    expect(records.map(({ attemptsMade }) => attemptsMade)).toEqual([2, 2, 2, 2, 2, 2, 2, 1]);
    expect(records[6].errorStack.length).toBeLessThanOrEqual(16_384);
  });

  it('reads newest first, 100 by default, and falls back to that for a limit that makes no sense', async () => {
    const { queue, jobName, ids } = await withDeadJobs(105);
    const read = async (limit) => (await queue.inspectDeadLetters(jobName, { limit })).records;

    const all = await read(5000);
    expect(all.map(({ jobId }) => jobId).sort()).toEqual(ids);
    expect(all.map(({ failedAt }) => failedAt)).toEqual(
      all
        .map(({ failedAt }) => failedAt)
        .sort()
        .reverse(),
    );
    expect(await read(3)).toHaveLength(3);
    for (const limit of [undefined, 0, -1, 1.5, Number.NaN, '3']) expect(await read(limit)).toHaveLength(100);
  });

  it('bounds the records that it shows, yet counts and replays every dead job', async () => {
    const { queue, jobName, reruns } = await withDeadJobs(12, { defaultDeadLetterMaxEntries: 5 }, { attempts: 2 });

    expect((await queue.inspectDeadLetters(jobName)).records).toHaveLength(5);
    expect(await countsOf(queue, jobName)).toEqual({ ...NONE, dead: 12 });
    expect(await queue.replayDeadLetters(jobName)).toBe(12);

    await eventually(() => countsOf(queue, jobName)).toEqual(NONE);
    expect(reruns.sort((one, other) => one.value - other.value)).toEqual(
      range(12).map((value) => ({ value, attempt: 1 })),
    );
    expect((await queue.inspectDeadLetters(jobName)).records).toEqual([]);
  });

  it('replays and discards by id, with an empty list meaning none', async () => {
    const { queue, Job, jobName, ids, reruns } = await withDeadJobs(4);

    expect(await queue.replayDeadLetters(jobName, { ids: [] })).toBe(0);
    expect(await queue.discardDeadLetters(jobName, { ids: [] })).toBe(0);
    expect(await queue.discardDeadLetters('another-name', { ids, queue: Job })).toBe(0);
    expect(await queue.replayDeadLetters(jobName, { ids: [ids[0], ids[0], 'no such id'] })).toBe(1);
    expect(await queue.discardDeadLetters(jobName, { ids: [ids[1]] })).toBe(1);

    await eventually(() => reruns).toEqual([{ value: 0, attempt: 1 }]);
    expect(await queue.getJob(Job, ids[1])).toBeUndefined();
    expect((await queue.inspectDeadLetters(jobName)).records.map(({ jobId }) => jobId).sort()).toEqual(ids.slice(2));
    expect(await queue.discardDeadLetters(jobName)).toBe(2);
    await eventually(() => countsOf(queue, jobName)).toEqual(NONE);
  });

  it('tells apart one job name in two queues, and two job names in one queue', async () => {
    const [jobName, east, west] = [uniqueName(), uniqueName(), uniqueName()];
    await withDeadJobs(1, {}, { jobName, queue: east });
    const neighbour = await withDeadJobs(1, {}, { queue: west });
    const { queue } = await withDeadJobs(2, {}, { jobName, queue: west });

    expect((await queue.inspectDeadLetters(jobName)).records).toHaveLength(3);
    expect((await queue.inspectDeadLetters(jobName, { queue: east })).records).toMatchObject([{ queue: east }]);
    const stats = (await queue.stats()).queues.find(({ queue: name }) => name === west);
    expect(stats.deadJobNames).toEqual(expect.arrayContaining([jobName, neighbour.jobName]));
    expect(await queue.discardDeadLetters(jobName, { queue: west })).toBe(2);
    expect(await countsOf(queue, west)).toMatchObject({ dead: 1 });
    expect(await queue.discardDeadLetters(jobName)).toBe(1);
  });

  it("deletes dead jobs and their records when their own worker's keepFailedMs ends", async () => {
    const shared = uniqueName();
    const kept = await withDeadJobs(1, {}, { queue: shared });
    const { queue, jobName } = await withDeadJobs(2, {}, { queue: shared, keepFailedMs: 100 });

    await eventually(() => countsOf(queue, shared)).toEqual({ ...NONE, dead: 1 });
    await eventually(async () => (await queue.inspectDeadLetters(jobName)).records).toEqual([]);
    expect((await queue.inspectDeadLetters(kept.jobName)).records).toHaveLength(1);
  });
}
