import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../../../tooling/servers/index.js';
import { withClient } from '../harness/client.js';
import { openOurs, storeOptions } from '../harness/ours.js';
import { connectPostgres, selectValue } from '../harness/probe.js';
import type { Reading, Scene } from './scene.js';

const SETTLE_MS = 2000;
const WATCH_SECONDS = 10;

/** The statements a second of an idle process with the scene's size in queues, as Postgres counts them. */
export async function idleQueries({ size: queues }: Scene, redis?: string): Promise<Reading[]> {
  // Counting statements has a cost, so it happens on a server of its own.
  const server = await startPostgres({ settings: { shared_preload_libraries: 'pg_stat_statements' } });
  const watcher = await connectPostgres(server.url);
  await watcher.query('create extension pg_stat_statements');
  const options = storeOptions({ postgres: await server.createDatabase(), redis });
  const calls = await withClient(openOurs({ options, queues, work: { concurrency: 1, handle() {} } }), async () => {
    await sleep(SETTLE_MS);
    await watcher.query('select pg_stat_statements_reset()');
    await sleep(WATCH_SECONDS * 1000);
    return selectValue(
      watcher,
      `select coalesce(sum(calls), 0) from pg_stat_statements join pg_database on oid = dbid
       where datname <> current_database()`,
    );
  });
  await watcher.end();
  await server.stop();
  return [{ label: 'Postgres queries', value: Number(calls) / WATCH_SECONDS, unit: 'queries/s', atMost: 5 }];
}
