import { QueueWorker, RetryLater } from '@fluojs/queue/standalone';
import { createTestQueue } from '@fluojs/queue/testing';
import { expect, it, onTestFinished } from 'vitest';

const DAY = 24 * 3600_000;

class Charge {
  constructor(
    readonly orderId: string,
    readonly failures = 0,
  ) {}
}

class Receipt {
  constructor(
    readonly orderId: string,
    readonly at: Date,
  ) {}
}

function shop() {
  const log = [];
  @QueueWorker(Charge, { attempts: 3, backoff: { delayMs: DAY }, rateLimiter: { max: 1, duration: DAY } })
  class ChargeWorker {
    async handle({ orderId, failures }: Charge, { attempt }) {
      log.push(`charge ${orderId} #${attempt}`);
      if (failures < 0) throw new RetryLater(DAY);
      if (attempt <= failures) throw new Error('declined');
      await jobs.queue.enqueue(new Receipt(orderId, new Date(0)), { delayMs: 30 * DAY });
    }
  }
  @QueueWorker(Receipt, { keepCompletedMs: DAY })
  class ReceiptWorker {
    handle({ orderId }: Receipt) {
      return log.push(`receipt ${orderId}`);
    }
  }
  const jobs = createTestQueue({ workers: [new ChargeWorker(), new ReceiptWorker()] });
  onTestFinished(() => jobs.stop());
  return { jobs, queue: jobs.queue, log };
}

it('shows what was enqueued, and runs nothing until asked', async () => {
  const { jobs, queue, log } = shop();
  await queue.start();

  const id = await queue.enqueue(new Charge('a'), { priority: -3, delayMs: 5 });
  await queue.port.enqueue('mail', 'welcome', { to: 'a@example.com' });

  expect(jobs.enqueued(Charge)).toMatchObject([{ id, job: new Charge('a'), priority: -3, delayMs: 5, attempts: 3 }]);
  expect(jobs.enqueued(Charge)[0].job).toBeInstanceOf(Charge);
  expect(jobs.enqueued(Receipt)).toEqual([]);
  expect(jobs.assertEnqueued('mail', { to: 'a@example.com' }).jobName).toBe('welcome');
  expect(() => jobs.assertEnqueued(Charge, { orderId: 'b' })).toThrow(/No job Charge with.*'b'[\s\S]*Charge.*'a'/);
  expect(log).toEqual([]);
});

it('runs retries and follow-ups to the end, skipping backoff, delays and rate limits', async () => {
  const { jobs, queue, log } = shop();
  await queue.enqueueMany([new Charge('slow', 2), new Charge('doomed', 3), new Charge('fine')]);

  const { completed, failed, dead } = await jobs.runUntilIdle();

  expect(log).toEqual([
    ...['charge slow #1', 'charge doomed #1', 'charge fine #1', 'charge slow #2', 'charge doomed #2'],
    ...['charge slow #3', 'charge doomed #3', 'receipt fine', 'receipt slow'],
  ]);
  expect([completed.length, failed.length, dead.length]).toEqual([4, 5, 1]);
  expect((await queue.inspectDeadLetters('Charge')).records).toMatchObject([{ payload: { orderId: 'doomed' } }]);
  expect((await queue.listJobs(Receipt, { state: 'completed' })).jobs).toMatchObject([{ result: 9 }, { result: 8 }]);
  expect(await queue.health()).toMatchObject({ depth: 0, dlqDepth: 1 });
  expect(await queue.replayDeadLetters('Charge')).toBe(1);
  expect((await jobs.runUntilIdle()).failed).toHaveLength(3);
  expect(await queue.discardDeadLetters('Charge')).toBe(1);
});

it('keeps keys, priorities, pause and cancel as the real stores do', async () => {
  const { jobs, queue, log } = shop();
  const receipt = (orderId, options) => queue.enqueue(new Receipt(orderId, new Date()), options);
  expect(await receipt('unique', { uniqueKey: 'k' })).toBe(await receipt('repeat', { uniqueKey: 'k' }));
  await receipt('replaced', { debounce: { key: 'k', ms: 5 } });
  await receipt('last', { debounce: { key: 'k', ms: 5 } });
  await receipt('urgent', { priority: -1 });
  await queue.cancel(Receipt, await receipt('cancelled'));
  await queue.pause(Receipt);

  expect((await jobs.runUntilIdle()).completed).toEqual([]);
  await queue.resume(Receipt);
  await jobs.runUntilIdle();

  expect(log).toEqual(['receipt urgent', 'receipt unique', 'receipt last']);
});

it('refuses what the real queue refuses, and gives up on jobs that never end', async () => {
  const { jobs, queue } = shop();

  await expect(queue.enqueue(new Charge('a', Number.NaN))).rejects.toMatchObject({ path: 'payload.failures' });
  await queue.enqueue(new Charge('forever', -1));
  await expect(jobs.runUntilIdle({ maxRounds: 50 })).rejects.toThrow('still coming after 50 rounds');
});
