import { once } from 'node:events';
import { Queue as BullQueue, Worker as BullWorker } from 'bullmq5';
import { describe, expect, it, onTestFinished } from 'vitest';
import { available, sharedRedisUrl } from '../../../tooling/servers/for-tests.js';
import { countsOf, openQueue, outcomeOf, runCommand, startCommand, startMailQueue, stores } from './support.js';

async function setup() {
  const [from, to] = [stores.redis(), stores.postgres()];
  const [redis, postgres] = [openQueue(from.options), openQueue(to.options)];
  await postgres.start();
  return { from, to, redis, postgres, move: ['move', '--json', ...from.flags, ...to.flags] };
}

describe.runIf(available('redis', 'postgres'))('fluo-queue move', () => {
  it('carries every job once, with its settings, though it is killed midway', async () => {
    const { from, redis, postgres, move } = await setup();
    const mail = await startMailQueue(from.options);
    const [dead] = await mail.kill({ error: 'Bounced' });
    await mail.queue.stop();
    await redis.pause('mail');
    const runAt = new Date(Date.now() + 3_600_000);
    const delayed = await redis.port.enqueue(
      'mail',
      'send',
      { runAt },
      { runAt, priority: -5, attempts: 9, uniqueKey: 'k' },
    );
    const waiting = await redis.port.enqueueMany(
      'mail',
      'send',
      Array.from({ length: 1500 }, (_, n) => ({ n })),
    );

    const first = startCommand(move);
    await expect.poll(() => postgres.getJob('mail', waiting[0]), { interval: 5, timeout: 30_000 }).toBeDefined();
    first.kill('SIGKILL');
    await once(first, 'exit');
    expect((await runCommand(move)).code).toBe(0);

    expect((await redis.stats()).queues).toMatchObject([
      { paused: false, counts: { waiting: 0, delayed: 0, dead: 0 } },
    ]);
    expect((await postgres.stats()).queues).toMatchObject([
      { paused: true, counts: { waiting: 1500, delayed: 1, dead: 1 } },
    ]);
    const { jobs } = await postgres.listJobs('mail', { limit: 1000 });
    expect(jobs.map(({ id }) => id)).toEqual(waiting.slice(0, 1000));
    expect(await postgres.getJob('mail', delayed)).toMatchObject({
      payload: { runAt },
      runAt,
      priority: -5,
      maxAttempts: 9,
    });
    expect(await postgres.port.enqueue('mail', 'send', {}, { uniqueKey: 'k' })).toBe(delayed);
    expect((await postgres.inspectDeadLetters('send')).records).toMatchObject([
      { jobId: dead, errorMessage: 'Bounced' },
    ]);
  });

  it('leaves each job in exactly one store after Ctrl-C', async () => {
    const { redis, postgres, move } = await setup();
    const ids = await redis.port.enqueueMany('mail', 'send', Array(20_000).fill({}));
    const child = startCommand(move);
    const outcome = outcomeOf(child);
    await expect.poll(() => postgres.getJob('mail', ids[0]), { interval: 5, timeout: 30_000 }).toBeDefined();
    child.kill('SIGINT');

    const { code, stderr } = await outcome;
    const [left, moved] = [(await redis.health()).depth, (await postgres.health()).depth];
    expect([code, left + moved]).toEqual([3, ids.length]);
    expect(stderr.replaceAll(',', '')).toContain(`Stopped after ${moved} jobs`);
  });

  it("takes a named BullMQ queue in order, with a dead worker's job but not a live one's", async () => {
    const { from, postgres, move } = await setup();
    const options = { connection: { url: sharedRedisUrl() }, prefix: from.options.prefix };
    const [legacy, worker] = [new BullQueue('legacy', options), new BullWorker('legacy', null, options)];
    onTestFinished(() => Promise.all([legacy.close(), worker.close()]).then(() => undefined));
    await legacy.addBulk(
      Array.from({ length: 15 }, (_, n) => ({ name: 'legacy', data: { n }, opts: { attempts: 3 } })),
    );
    const [running, abandoned, retried] = [
      await worker.getNextJob('a'),
      await worker.getNextJob('b'),
      await worker.getNextJob('c'),
    ];
    await retried.moveToFailed(new Error('Once'), 'c', false);
    await (await legacy.client).del(`${legacy.toKey(abandoned.id)}:lock`);
    await legacy.pause();

    const { code, stdout } = await runCommand([...move, 'legacy', '--wait-ms', '1500']);
    expect(code).toBe(3);
    expect(JSON.parse(stdout).queues).toMatchObject([{ queue: 'legacy', moved: { waiting: 14 }, left: ['active'] }]);
    expect(await running.getState()).toBe('active');
    const { jobs } = await postgres.listJobs('legacy');
    expect(jobs.map(({ payload }) => payload.n).filter((n) => n > 2)).toEqual([
      3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
    ]);
    expect(jobs.find(({ payload }) => payload.n === 2)).toMatchObject({ attemptsMade: 1, maxAttempts: 3 });
    expect((await postgres.stats()).queues).toMatchObject([{ paused: true }]);

    expect((await runCommand([...move, '--wait-ms', '0', '--take-active'])).code).toBe(0);
    expect(await countsOf(postgres, 'legacy')).toMatchObject({ waiting: 15 });
  });

  it('loses nothing to a process that still forwards jobs to Redis', async () => {
    const { from, to, redis, move } = await setup();
    const ids = await redis.port.enqueueMany(
      'mail',
      'send',
      Array.from({ length: 600 }, () => ({})),
    );
    const app = openQueue({ ...from.options, ...to.options });
    const [seen, gate] = [new Set(), new AbortController()];
    app.processors.register('mail', 'send', async (_, { id }) => {
      seen.add(id);
      if (!gate.signal.aborted) await once(gate.signal, 'abort');
    });
    await app.start();

    await runCommand([...move, '--wait-ms', '0']);
    gate.abort();
    await expect.poll(() => seen.size, { timeout: 20_000 }).toBe(ids.length);
  });
});
