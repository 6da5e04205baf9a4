import { expect, it } from 'vitest';
import { uniqueName } from '../../../../tooling/servers/for-tests.js';
import { countsOf, defineWork, eventually, NONE, range, type StoreUnderTest } from './harness.js';

const EVERY_SECOND = '* * * * * *';

export function schedules(store: StoreUnderTest) {
  const listed = async (queue, jobName) =>
    (await queue.listSchedules()).find((schedule) => schedule.jobName === jobName);

  function scheduled(handle, schedule, jobName = uniqueName()) {
    const work = defineWork(handle, { jobName, schedule: { job: () => new work.Job('tick'), ...schedule } });
    return work;
  }

  it('makes one job per tick however many processes declare the schedule', async () => {
    const values = [];
    const { worker, jobName } = scheduled((value) => values.push(value), { cron: EVERY_SECOND });
    const began = Date.now();
    const fleet = await Promise.all(range(3).map(() => store.start({ workers: [worker] })));

    await eventually(() => values.length).toBeGreaterThanOrEqual(3);
    await Promise.all(fleet.map((queue) => queue.stop()));

    const { lastRunAt } = await listed(store.create(), jobName);
    expect(values.length).toBeLessThanOrEqual(Math.ceil((lastRunAt - began) / 1000));
    expect(values[0]).toBe('tick');
  });

  it('lists a new schedule with its next run, and does not catch it up', async () => {
    const { worker, jobName } = scheduled(() => {}, { cron: '0 9 29 2 *', timezone: 'Asia/Seoul' });
    const queue = await store.start({ workers: [worker] });

    await eventually(() => listed(queue, jobName)).toBeDefined();

    const schedule = await listed(store.create(), jobName);
    expect(schedule).toMatchObject({
      queue: jobName,
      cron: '0 9 29 2 *',
      timezone: 'Asia/Seoul',
      lastRunAt: undefined,
    });
    expect(schedule.nextRunAt.toISOString()).toMatch(/-02-29T00:00:00/);
    expect((await countsOf(queue, jobName)) ?? NONE).toEqual(NONE);
  });

  it("after downtime runs the latest missed tick, or with catchUp: 'none' no tick", async () => {
    // Two ticks in a row, and then none for almost a minute.
    const first = Math.ceil(Date.now() / 1000) + 2;
    const cron = `${first % 60},${(first + 1) % 60} * * * * *`;
    const runs = [];
    const latest = scheduled(() => runs.push('latest'), { cron });
    const none = scheduled(() => runs.push('none'), { cron, catchUp: 'none' });
    const workers = [none.worker, latest.worker];
    const before = await store.start({ workers });
    await eventually(() => listed(before, latest.jobName)).toBeDefined();
    await before.stop();
    await eventually(() => Date.now()).toBeGreaterThan((first + 1) * 1000 + 100);

    const after = await store.start({ workers });

    await eventually(() => runs).toEqual(['latest']);
    await eventually(() => countsOf(after, latest.jobName)).toEqual(NONE);
    expect(runs).toEqual(['latest']);
    expect((await listed(after, latest.jobName)).lastRunAt).toEqual(new Date((first + 1) * 1000));
    expect((await listed(after, none.jobName)).lastRunAt).toBeUndefined();
  });
}
