import { Redis } from 'ioredis';
import pg from 'pg';

export const QUEUE_NAME = 'bench';

/** Looks into a store from outside, on a connection of its own. */
export interface Probe {
  /** How many jobs are waiting or running. */
  countUnfinished(): Promise<number>;
  /** The size of the database's tables with their indexes, or the memory that Redis uses. */
  bytes(): Promise<number>;
  /** Gives the planner statistics, as autovacuum would in time. Redis has none. */
  analyze?(): Promise<unknown>;
  close(): Promise<unknown>;
}

export async function connectPostgres(url: string): Promise<pg.Client> {
  const client = new pg.Client(url);
  await client.connect();
  return client;
}

/** The one value that a query selects. */
export async function selectValue(client: pg.Client, text: string): Promise<string> {
  const { rows } = await client.query({ text, rowMode: 'array' });
  return String(rows[0]);
}

/** `unfinished` is what follows `from` in a query for the unfinished jobs. */
export async function probePostgres(url: string, unfinished: string): Promise<Probe> {
  const client = await connectPostgres(url);
  const select = async (text: string) => Number(await selectValue(client, text));
  return {
    countUnfinished: () => select(`select count(*) from ${unfinished}`),
    bytes: () => select('select sum(pg_total_relation_size(relid)) from pg_stat_user_tables'),
    analyze: () => client.query(`analyze ${unfinished.split(' ')[0]}`),
    close: () => client.end(),
  };
}

export const probeOurPostgres = (url: string): Promise<Probe> => probePostgres(url, 'fluo_queue.jobs');

/** Reads BullMQ's keys, which are also ours. */
export async function probeRedis(url: string): Promise<Probe> {
  const redis = new Redis(url);
  await redis.ping();
  const key = (name: string) => `bull:${QUEUE_NAME}:${name}`;
  return {
    async countUnfinished() {
      const counts = redis
        .multi()
        .llen(key('wait'))
        .llen(key('active'))
        .zcard(key('prioritized'))
        .zcard(key('delayed'));
      return ((await counts.exec()) ?? []).reduce((sum, [, count]) => sum + Number(count), 0);
    },
    bytes: async () => Number(/used_memory:(\d+)/.exec(await redis.info('memory'))?.[1]),
    close: () => redis.quit(),
  };
}
