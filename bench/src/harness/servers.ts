import { arch, availableParallelism, cpus, platform, totalmem } from 'node:os';
import { Redis } from 'ioredis';
import { startPostgres, startRedis } from '../../../tooling/servers/index.js';
import { connectPostgres, selectValue } from './probe.js';

export type Store = 'postgres' | 'redis';

export const storeTitles: Record<Store, string> = { postgres: 'Postgres', redis: 'Redis' };

/** An empty database and an empty Redis. */
export type StoreUrls = Readonly<Record<Store, string>>;

export interface Servers {
  /** The hardware and the server versions, by name. */
  readonly machine: Readonly<Record<string, string>>;
  /** Lends empty stores, and clears them afterwards so that their upkeep cannot disturb the next measurement. */
  withFreshStores<Result>(use: (urls: StoreUrls) => Promise<Result>): Promise<Result>;
  close(): Promise<unknown>;
}

/** Starts a Postgres and a Redis, each with its own default settings. */
export async function startServers(): Promise<Servers> {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  const postgresAdmin = await connectPostgres(postgres.url);
  const redisAdmin = new Redis(redis.url);
  return {
    machine: {
      CPU: `${availableParallelism()} × ${cpus()[0]?.model}`,
      memory: `${Math.round(totalmem() / 2 ** 30)} GiB`,
      system: `${platform()} ${arch()}`,
      Node: process.versions.node,
      Postgres: await selectValue(postgresAdmin, 'show server_version'),
      Redis: String(/redis_version:(\S+)/.exec(await redisAdmin.info('server'))?.[1]),
    },
    async withFreshStores(use) {
      const url = await postgres.createDatabase();
      try {
        return await use({ postgres: url, redis: redis.url });
      } finally {
        const name = new URL(url).pathname.slice(1);
        await Promise.all([postgresAdmin.query(`drop database ${name} with (force)`), redisAdmin.flushall()]);
      }
    },
    async close() {
      await Promise.all([postgresAdmin.end(), redisAdmin.quit()]);
      await Promise.all([postgres.stop(), redis.stop()]);
    },
  };
}
