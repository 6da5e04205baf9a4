import { Queue } from 'bullmq';
import { Cluster } from 'ioredis';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { available } from '../../../../tooling/servers/for-tests.js';
import { type RedisCluster, startRedisCluster } from '../../../../tooling/servers/index.js';
import { countsOf, eventually, fail, onSharedRedis } from './support.js';

describe.runIf(available('redis'))('a Redis Cluster of three nodes', () => {
  let servers: RedisCluster;
  let cluster: Cluster;

  beforeAll(async () => {
    servers = await startRedisCluster();
    cluster = new Cluster(servers.nodes.map(({ host, port }) => ({ host, port }))).on('error', () => undefined);
  });

  afterAll(async () => {
    cluster?.disconnect();
    await servers?.stop();
  });

  const start = (prefix: string, processors = {}, processorOptions = {}) =>
    onSharedRedis(prefix).start(processors, { redis: cluster }, processorOptions);

  // These three hash to one node each.
  it.each([
    ['b', '{b}'],
    ['c', '{c}'],
    ['jobs:{a}', 'jobs:{a}'],
  ])('runs, keeps and replays jobs under the prefix %s', async (prefix, stored) => {
    const ran = [];
    const queue = await start(prefix, { mail: (payload) => ran.push(payload), 'other:broken': fail });
    await queue.port.enqueueMany('mail', 'mail', [1, 2]);
    await queue.port.enqueue('mail', 'mail', 3, { debounce: { key: '{elsewhere}', ms: 10 } });
    const id = await queue.port.enqueue('other', 'broken', {}, { uniqueKey: '{elsewhere}' });

    await eventually(() => ran).toEqual([1, 2, 3]);
    await eventually(() => countsOf(queue, 'other')).toMatchObject({ dead: 1 });
    expect((await queue.inspectDeadLetters('broken')).records).toMatchObject([{ jobId: id }]);
    const plain = new Queue('other', { connection: cluster, prefix: stored });
    expect(await plain.getFailedCount()).toBe(1);
    await plain.close();

    await queue.pause('other');
    expect(await queue.replayDeadLetters('broken')).toBe(1);
    expect(await queue.cancel('other', id)).toBe(true);
  });

  it('fires schedules', async () => {
    let ticks = 0;
    await start('cron', { tick: () => ticks++ }, { schedule: { cron: '* * * * * *' } });
    await eventually(() => ticks).toBeGreaterThan(0);
  });

  it('follows its slot to another node', async () => {
    const queue = await start('moving');
    const slot = await cluster.cluster('KEYSLOT', '{moving}');
    const masters = cluster.nodes('master');
    const target = masters.find(({ options }) => `${options.host}:${options.port}` !== cluster.slots[slot][0]);
    const targetId = await target.cluster('MYID');
    for (const node of masters) await node.cluster('SETSLOT', slot, 'NODE', targetId);

    const id = await queue.port.enqueue('mail', 'mail', {});
    expect(await target.exists(`{moving}:mail:${id}`)).toBe(1);
  });

  it('carries on after every node restarts', async () => {
    const ran = [];
    const queue = await start('restart', { mail: (payload) => ran.push(payload) });
    await servers.kill();
    await eventually(() => queue.health()).toMatchObject({ healthy: false });
    await servers.restart();

    await queue.port.enqueue('mail', 'mail', 1);
    await eventually(() => ran).toEqual([1]);
  });
});
