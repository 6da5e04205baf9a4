import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { available } from '../../../../tooling/servers/for-tests.js';
import { freePort, startProxy } from '../../../../tooling/servers/index.js';
import { countsOf, eventually, fail, onOwnRedis, onSharedRedis } from './support.js';

const clientsOf = async (redis: Redis) => Number(/connected_clients:(\d+)/.exec(await redis.info('clients'))[1]);

function lend(url: string, options = {}) {
  const client = new Redis(url, options);
  onTestFinished(() => client.disconnect());
  return client;
}

async function behindProxy() {
  const bench = onSharedRedis();
  const proxy = await startProxy(bench.redis.options.port);
  onTestFinished(() => proxy.stop());
  return { ...bench, proxy, viaProxy: { redis: proxy.route(bench.url) } };
}

describe.runIf(available('redis'))('a lent client', () => {
  it('is neither connected nor changed, and its settings do not reach the queue', async () => {
    const { url, start } = onSharedRedis();
    const client = lend(url, { lazyConnect: true, stringNumbers: true, enableAutoPipelining: true, commandTimeout: 1 });
    const before = { options: { ...client.options }, keys: Object.keys(client), events: client.eventNames() };

    const queue = await start({ mail: fail }, { redis: client });
    await queue.port.enqueue('mail', 'mail', {});
    await eventually(() => countsOf(queue, 'mail')).toMatchObject({ dead: 1 });
    await queue.stop();

    expect(client.status).toBe('wait');
    expect({ options: client.options, keys: Object.keys(client), events: client.eventNames() }).toEqual(before);
  });

  it('stays open after the queue stops, and has its keyPrefix put on every key', async () => {
    const { url, start, redis } = await onOwnRedis();
    const client = lend(url, { keyPrefix: 'app:' });
    const queue = await start({ mail: fail }, { redis: client });
    await queue.port.enqueue('mail', 'mail', {});
    await eventually(async () => (await queue.inspectDeadLetters('mail')).records).toHaveLength(1);
    await queue.stop();

    expect(await client.ping()).toBe('PONG');
    expect((await redis.keys('*')).filter((key) => !key.startsWith('app:bull:'))).toEqual([]);
  });
});

describe.runIf(available('redis'))('connections', () => {
  it('number one more than the queues, and none outlives the stop', async () => {
    const { start, redis } = await onOwnRedis();
    const queue = await start(Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`queue${n}`, fail])));

    await eventually(async () => (await clientsOf(redis)) - 1).toBe(21);
    await queue.stop();
    await eventually(() => clientsOf(redis)).toBe(1);
  });

  it('are replaced when they go silent, blocking ones included', async () => {
    const { start, proxy, viaProxy, redis, prefix } = await behindProxy();
    const ran = [];
    const blocked = async () =>
      (await redis.client('LIST')).match(new RegExp(`^id=\\d+(?=.* name=${prefix} .*cmd=bzpopmin)`, 'gm'));
    await start({ mail: (payload) => ran.push(payload) }, { redis: `${viaProxy.redis}?connectionName=${prefix}` });
    await eventually(blocked).toHaveLength(1);
    const [silenced] = await blocked();

    proxy.swallow();
    await (await start()).port.enqueue('mail', 'mail', 1);
    await eventually(async () => redis.exists(`${prefix}:mail:marker`)).toBe(0);
    proxy.restore();

    await eventually(() => ran).toEqual([1]);
    await eventually(async () => (await blocked()).filter((id) => id !== silenced)).toHaveLength(1);
  });

  it('never deliver a job that was reported as not stored', async () => {
    const { start, proxy, viaProxy } = await behindProxy();
    const queue = await start({}, { ...viaProxy, enqueueTimeoutMs: 300 });
    await proxy.kill();
    await eventually(() => queue.health()).toMatchObject({ healthy: false });
    await expect(queue.port.enqueue('mail', 'mail', 'refused')).rejects.toMatchObject({ code: 'ENQUEUE_NOT_STORED' });

    await proxy.restart();
    await eventually(() => queue.health()).toMatchObject({ healthy: true, depth: 0 });
  });

  it('store a job once when the answer to its write is lost', async () => {
    const { start, proxy, viaProxy, redis, prefix } = await behindProxy();
    const queue = await start({}, viaProxy);
    proxy.swallow('replies');
    const ids = Promise.all(
      [{}, { uniqueKey: 'a' }, { debounce: { key: 'a', ms: 60_000 } }].map((options) =>
        queue.port.enqueue('mail', 'mail', {}, options),
      ),
    );
    await eventually(() => redis.zcard(`${prefix}:mail:delayed`)).toBe(1);
    proxy.restore();
    proxy.cut();

    for (const id of await ids) expect(await queue.getJob('mail', id)).toBeDefined();
    expect(await countsOf(queue, 'mail')).toMatchObject({ waiting: 2, delayed: 1 });
  });

  it('fail the start on a refused port and on a silent one, and then work', async () => {
    const { create, proxy, viaProxy } = await behindProxy();
    const queue = create(viaProxy);
    await proxy.kill();
    await expect(queue.start()).rejects.toThrow(/ECONNREFUSED/);
    await proxy.restart();
    proxy.swallow();
    await expect(queue.stats()).rejects.toThrow(/no answer within/);
    proxy.restore();
    expect(await queue.stats()).toEqual({ queues: [] });
  });

  it('keep a wrong password out of the error and the console', async () => {
    const { create, url, logs } = await onOwnRedis('--user', 'jobs', 'on', '>right', '~*', '+@all');
    const consoleCalls = [vi.spyOn(console, 'warn'), vi.spyOn(console, 'error')];
    onTestFinished(() => void vi.restoreAllMocks());

    const error = await create({ redis: url.replace('//', '//jobs:hunter2@') })
      .start()
      .catch((thrown) => thrown);
    expect(error.message).toMatch(/WRONGPASS/);
    expect(inspect([error, logs], { depth: 10 })).not.toContain('hunter2');
    for (const spy of consoleCalls) expect(spy).not.toHaveBeenCalled();
  });
});

describe.runIf(available('redis'))("Redis's condition", () => {
  it.each([
    ['full', /OOM/, (redis) => redis.config('SET', 'maxmemory', 1), (redis) => redis.config('SET', 'maxmemory', 0)],
    [
      'read-only',
      /READONLY/,
      async (redis) => redis.replicaof('127.0.0.1', await freePort()),
      (redis) => redis.replicaof('NO', 'ONE'),
    ],
  ])('when %s, refuses jobs and is unhealthy, but can be read', async (_, reason, spoil, mend) => {
    const { start, redis } = await onOwnRedis();
    const id = await (await start()).port.enqueue('mail', 'mail', {});
    await spoil(redis);
    const queue = await start({}, { enqueueTimeoutMs: 200 });

    for (const options of [{}, { debounce: { key: 'a', ms: 1000 } }]) {
      const error = await queue.port.enqueue('mail', 'mail', 'private', options).catch((thrown) => thrown);
      expect(error).toMatchObject({ code: 'ENQUEUE_NOT_STORED', message: expect.stringMatching(reason) });
      expect(inspect(error, { depth: 10 })).not.toContain('private');
    }
    expect(await queue.health()).toMatchObject({ healthy: false });
    expect((await queue.listJobs('mail')).jobs).toMatchObject([{ id }]);

    await mend(redis);
    await queue.port.enqueue('mail', 'mail', {}, { debounce: { key: 'a', ms: 60_000 } });
    await eventually(() => queue.health()).toMatchObject({ healthy: true, depth: 2 });
  });

  it('when full, still lets workers run, renew and settle the jobs it holds', async () => {
    const { start, redis } = await onOwnRedis();
    await (await start()).port.enqueueMany('mail', 'mail', ['quick', 'broken', 'slow']);
    await redis.config('SET', 'maxmemory', 1);

    const ran = [];
    const mail = async (kind: string) => {
      ran.push(kind);
      if (kind === 'broken') fail();
      if (kind === 'slow') await sleep(1200);
    };
    const queue = await start({ mail }, { leaseMs: 1000 });

    await eventually(() => countsOf(queue, 'mail')).toMatchObject({ waiting: 0, active: 0, dead: 1 });
    expect(ran).toEqual(['quick', 'broken', 'slow']);
  });

  it('is reported once in the log, and in status, when it evicts keys', async () => {
    const { start, logs, redis } = await onOwnRedis('--maxmemory', '100mb', '--maxmemory-policy', 'allkeys-lru');
    const queue = await start();
    const checks = () => queue.createPlatformStatusSnapshot().health.checks;
    await queue.health();

    expect(logs.filter((line) => line.includes('allkeys-lru'))).toHaveLength(1);
    expect(checks()).toEqual([{ name: 'redis', status: 'degraded', message: expect.stringContaining('allkeys-lru') }]);
    await redis.config('SET', 'maxmemory', 0);
    await eventually(checks).toEqual([{ name: 'redis', status: 'pass' }]);
  });

  it('is healthy when INFO and the other dangerous commands are denied', async () => {
    const { start, url } = await onOwnRedis(
      '--user',
      'jobs',
      'on',
      '>secret',
      '~bull:*',
      '~fluo:*',
      '+@all',
      '-@dangerous',
    );
    const queue = await start({ mail: fail }, { redis: url.replace('//', '//jobs:secret@') });
    await queue.port.enqueue('mail', 'mail', {});

    await eventually(() => queue.health()).toMatchObject({ healthy: true, dlqDepth: 1 });
  });

  it('does not matter to a queue whose scripts were flushed', async () => {
    const { start, redis } = await onOwnRedis();
    const ran = [];
    const queue = await start({ mail: (payload) => ran.push(payload) });
    for (const n of [1, 2]) {
      await queue.port.enqueue('mail', 'mail', n, { debounce: { key: 'a', ms: 1 } });
      await eventually(() => ran).toContain(n);
      await redis.script('FLUSH');
    }
    await eventually(() => queue.health()).toMatchObject({ depth: 0 });
  });
});
