import { Queue } from 'bullmq';
import { describe, expect, it } from 'vitest';
import { available } from '../../../../tooling/servers/for-tests.js';
import { closedAfterTest, countsOf, eventually, fail, fluoRecord, onSharedRedis } from './support.js';

async function withDeadJobs(count: number, options = {}) {
  const bench = onSharedRedis();
  const worker = await bench.start({ mail: fail }, options);
  const ids = await worker.port.enqueueMany(
    'mail',
    'mail',
    Array.from({ length: count }, (_, n) => ({ n })),
  );
  await eventually(() => countsOf(worker, 'mail')).toMatchObject({ dead: count });
  await worker.stop();
  const queue = await bench.start({}, options);
  const idsShown = async (limit?: number) =>
    (await queue.inspectDeadLetters('mail', { limit })).records.map((record) => record.jobId);
  return { ...bench, queue, ids, idsShown, list: `${bench.prefix}:fluo:queue:dead-letter:mail` };
}

describe.runIf(available('redis'))('the dead-letter list', () => {
  it('counts malformed records within the window that was read, and keeps them', async () => {
    const { queue, redis, list, ids } = await withDeadJobs(1);
    const wrongFields = [
      { jobId: 7 },
      { failedAt: 'soon' },
      { attemptsMade: -1 },
      { payload: undefined },
      { errorMessage: null },
    ];
    await redis.rpush(list, 'not json', 'null', '[]', ...wrongFields.map((fields) => fluoRecord('mail', '1', fields)));

    expect(await queue.inspectDeadLetters('mail')).toMatchObject({
      records: [{ jobId: ids[0] }],
      malformedRecordCount: 8,
    });
    expect(await queue.inspectDeadLetters('mail', { limit: 3 })).toEqual({ records: [], malformedRecordCount: 3 });
    await queue.discardDeadLetters('mail');
    expect(await redis.llen(list)).toBe(8);
  });

  it('shows one record for a job whose record was appended twice', async () => {
    const { redis, list, ids, idsShown } = await withDeadJobs(2);
    await redis.rpush(list, await redis.lindex(list, -1));

    expect(await idsShown(2)).toEqual(ids.toReversed());
  });

  it("hides the record of a job that BullMQ's own tools retried", async () => {
    const { ids, idsShown, bullOptions } = await withDeadJobs(2);
    await (await closedAfterTest(new Queue('mail', bullOptions)).getJob(ids[1])).retry();

    expect(await idsShown(1)).toEqual([ids[0]]);
  });

  it('is trimmed, while replay still covers every dead job', async () => {
    const { queue, redis, list, ids, idsShown } = await withDeadJobs(1200, { defaultDeadLetterMaxEntries: 3 });

    expect(await idsShown()).toEqual(ids.slice(-3).reverse());
    expect(await queue.replayDeadLetters('mail')).toBe(1200);
    expect(await countsOf(queue, 'mail')).toMatchObject({ waiting: 1200, dead: 0 });
    expect(await redis.exists(list)).toBe(0);
  });

  it('loses the records of replayed jobs that are already running again', async () => {
    const { queue, start, redis, list } = await withDeadJobs(50);
    await start({ mail: () => new Promise(() => undefined) }, {}, { concurrency: 50 });

    expect(await queue.replayDeadLetters('mail')).toBe(50);
    expect(await redis.exists(list)).toBe(0);
  });

  it('loses the records of discarded jobs, and no others', async () => {
    const { queue, redis, list, ids } = await withDeadJobs(300, { defaultDeadLetterMaxEntries: false });

    expect(await queue.discardDeadLetters('mail', { ids: ids.filter((_, index) => index % 3 > 0) })).toBe(200);
    const kept = (await redis.lrange(list, 0, -1)).map((text) => JSON.parse(text).jobId);
    expect(kept).toEqual(ids.filter((_, index) => index % 3 === 0));
  });
});
