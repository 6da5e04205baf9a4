import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Cluster, Redis } from 'ioredis';
import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { available, sharedPostgresUrl, sharedRedisUrl } from './for-tests.js';
import { type Server, startPgBouncer, startPostgres, startProxy, startRedisCluster } from './index.js';

async function owned<T extends Server>(starting: Promise<T>): Promise<T> {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

async function ping(url: string) {
  const client = new Redis(url, { commandTimeout: 500, retryStrategy: null }).on('error', () => {});
  return client.ping().finally(() => client.disconnect());
}

describe('throwaway servers', () => {
  it.runIf(available('postgres'))('keep committed Postgres data across a kill', async () => {
    const postgres = await owned(startPostgres());
    const url = await postgres.createDatabase();
    await query(url, 'create table kept as select 1 as n');
    await postgres.kill();
    await expect(query(url, 'select 1')).rejects.toThrow('ECONNREFUSED');
    await postgres.restart();
    expect(await query(url, 'select n from kept')).toEqual([{ n: 1 }]);
  });

  it.runIf(available('postgres', 'pgbouncer'))('reach new databases through PgBouncer', async () => {
    const pooler = await owned(startPgBouncer({ url: sharedPostgresUrl() }));
    expect(await query(await pooler.createDatabase(), 'select 1 as n')).toEqual([{ n: 1 }]);
  });

  it.runIf(available('redis'))('form a Redis Cluster', async () => {
    const client = new Cluster((await owned(startRedisCluster())).nodes);
    onTestFinished(() => client.disconnect());
    expect(await Promise.all(['a', 'b', 'c'].map((key) => client.incr(key)))).toEqual([1, 1, 1]);
  });

  it.runIf(available('redis'))('swallow and restore traffic at the proxy', async () => {
    const proxy = await owned(startProxy(Number(new URL(sharedRedisUrl()).port)));
    proxy.swallow();
    await expect(ping(proxy.route(sharedRedisUrl()))).rejects.toThrow('timed out');
    proxy.restore();
    expect(await ping(proxy.route(sharedRedisUrl()))).toBe('PONG');
  });

  it.runIf(available('redis'))('vanish when their owner is killed', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'owner-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    await chmod(folder, 0o755);
    const script = `import { startRedis } from '${new URL('index.ts', import.meta.url)}';
      console.log((await startRedis()).url);`;
    const owner = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
      env: { ...process.env, TMPDIR: folder, TSX_DISABLE_CACHE: '1' },
    });
    const url = String(await once(owner.stdout, 'data')).trim();
    expect(await ping(url)).toBe('PONG');
    owner.kill('SIGKILL');
    await expect.poll(() => readdir(folder), { timeout: 10_000 }).toEqual([]);
    await expect(ping(url)).rejects.toThrow();
  });
});
