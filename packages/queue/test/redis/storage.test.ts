import { describe, expect, it } from 'vitest';
import { available, uniqueName } from '../../../../tooling/servers/for-tests.js';
import { countsOf, eventually, fail, onOwnRedis, onSharedRedis } from './support.js';

const numbered = (count: number) => Array.from({ length: count }, (_, n) => ({ n }));

describe.runIf(available('redis'))('keys in Redis', () => {
  it('keep the jobs, dead letters and pause state of two prefixes apart', async () => {
    const name = uniqueName();
    const [one, other] = [await onSharedRedis('bull').start({ [name]: fail }), await onSharedRedis().start()];
    await other.pause(name);
    await other.port.enqueue(name, name, {});
    await one.port.enqueue(name, name, {});

    await eventually(() => countsOf(one, name)).toMatchObject({ waiting: 0, dead: 1 });
    expect(await countsOf(other, name)).toMatchObject({ waiting: 1, dead: 0 });
    expect((await one.inspectDeadLetters(name)).records).toHaveLength(1);
    expect((await other.inspectDeadLetters(name)).records).toEqual([]);
  });

  it('do not grow with the jobs completed', async () => {
    const { start, redis, prefix } = onSharedRedis();
    const queue = await start({ mail: (_, { progress }) => progress(1) }, {}, { concurrency: 50 });
    await Promise.all([
      queue.port.enqueueMany('mail', 'mail', numbered(4000)),
      ...numbered(50).map(({ n }) => queue.port.enqueue('mail', 'mail', {}, { uniqueKey: `${n}` })),
      ...numbered(50).map(({ n }) => queue.port.enqueue('mail', 'mail', {}, { debounce: { key: `${n % 9}`, ms: 5 } })),
    ]);
    await eventually(() => queue.health()).toMatchObject({ depth: 0 });
    await queue.stop();

    const fixed = /:(fluo:queue:queues|mail:(events|id|meta|marker|pc|stalled|stalled-check))$/;
    expect((await redis.keys(`${prefix}:*`)).filter((key) => !fixed.test(key))).toEqual([]);
    // The jobs made over 16,000 events, and BullMQ keeps about 10,000.
    expect(await redis.xlen(`${prefix}:mail:events`)).toBeLessThan(10_500);
  });

  it('are safe from a job id that spells one of them', async () => {
    const { start } = onSharedRedis();
    const queue = await start();
    await queue.port.enqueue('mail', 'mail', {});
    await queue.pause('mail');

    for (const id of ['meta', 'prioritized', 'events', 'id']) {
      expect(await queue.getJob('mail', id)).toBeUndefined();
      expect(await queue.cancel('mail', id)).toBe(false);
      expect(await queue.discardDeadLetters('mail', { ids: [id] })).toBe(0);
    }
    expect((await queue.stats()).queues).toMatchObject([{ paused: true, counts: { waiting: 1 } }]);
  });

  it('are written again after Redis comes back empty', async () => {
    const { start, server } = await onOwnRedis();
    const queue = await start({ worked: fail }, { leaseMs: 1000 });
    await queue.port.enqueue('filled', 'filled', {});
    await server.restart();
    await queue.port.enqueue('filled', 'filled', {});

    await eventually(async () => (await queue.stats()).queues.map((each) => each.queue)).toEqual(['filled', 'worked']);
  });
});

describe.runIf(available('redis'))('a large backlog', () => {
  const FILL = `for n = 1, ARGV[1] do
    redis.call('HSET', 'bull:mail:' .. n, 'name', n % 10 == 0 and 'kept' or 'expired', 'data', '{}', 'timestamp', 1)
    redis.call('ZADD', 'bull:mail:' .. ARGV[2], 1000, n)
  end`;

  it.each([
    ['completed', 'completed', { keepCompletedMs: 1 }],
    ['dead', 'failed', { keepFailedMs: 1 }],
  ])('of %s jobs is pruned in bounded steps, by name, and walked once', async (state, set, retention) => {
    const { start, redis, callsOf } = await onOwnRedis();
    await redis.eval(FILL, 0, 30_000, set);
    const queue = await start({ 'mail:expired': fail }, retention);

    await eventually(() => redis.zcard(`bull:mail:${set}`)).toBe(3000);
    expect(await redis.dbsize()).toBeLessThan(3010);
    expect(await callsOf('eval')).toBeGreaterThan(100);

    const id = await queue.port.enqueue('mail', 'kept', {}, { delayMs: 60_000 });
    await redis
      .multi()
      .hset(`bull:mail:${id}`, 'name', 'expired')
      .zrem('bull:mail:delayed', id)
      .zadd(`bull:mail:${set}`, Date.now(), id)
      .exec();
    await eventually(() => countsOf(queue, 'mail')).toMatchObject({ [state]: 3000 });
    expect(await callsOf('hget')).toBeLessThan(31_000);
  });

  it('is paged without loss when its jobs share one time and are deleted along the way', async () => {
    const { start, redis } = await onOwnRedis();
    await redis.eval(FILL, 0, 250, 'failed');
    const queue = await start();

    const seen = [];
    let cursor: string | undefined;
    do {
      const page = await queue.listJobs('mail', { state: 'dead', limit: 40, cursor });
      seen.push(...page.jobs.map((job) => job.id));
      await queue.discardDeadLetters('expired', { queue: 'mail', ids: seen.slice(-5) });
      cursor = page.cursor;
    } while (cursor);
    expect(seen.toSorted()).toEqual(
      numbered(250)
        .map(({ n }) => `${n + 1}`)
        .sort(),
    );
  });
});

describe.runIf(available('redis'))('a claim', () => {
  it('takes few large jobs, however many slots are free', async () => {
    const { start, redis, prefix } = onSharedRedis();
    const producer = await start();
    await producer.port.enqueueMany('mail', 'mail', [...numbered(5), ...numbered(12).map(() => 'x'.repeat(2_000_000))]);

    // The jobs of one claim share a lock token.
    await start({ mail: () => new Promise(() => undefined) }, {}, { concurrency: 1000 });
    await eventually(() => redis.llen(`${prefix}:mail:active`)).toBe(17);
    const tokens = await redis.mget(await redis.keys(`${prefix}:mail:*:lock`));
    expect(new Set(tokens).size).toBe(4);
  });

  it('asks a nearly empty queue for no more jobs than it has', async () => {
    const { start, callsOf } = await onOwnRedis();
    await (await start()).port.enqueueMany('mail', 'mail', numbered(3));

    const queue = await start({ mail: () => undefined }, {}, { concurrency: 1000 });
    await eventually(() => queue.health()).toMatchObject({ depth: 0 });
    expect(await callsOf('rpoplpush')).toBeLessThan(15);
  });
});
