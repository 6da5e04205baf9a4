import { createQueue } from '@fluojs/queue/standalone';
import { postgresDriver } from '@fluojs/queue-db';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { silent } from '../../queue/test/conformance/harness.js';

/** A queue on Postgres, not started, that stops when the test ends. */
export function queueOn(driverOptions, options = {}) {
  const queue = createQueue({ database: postgresDriver(driverOptions), logger: silent, ...options });
  onTestFinished(() => queue.stop());
  return queue;
}

export async function connect(connectionString: string) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}
