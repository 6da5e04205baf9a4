import { PgBoss } from 'pg-boss';
import type { Payload } from '../../harness/client.js';
import { probePostgres, QUEUE_NAME } from '../../harness/probe.js';
import type { Contender } from './contender.js';

interface Settings {
  readonly pool: number;
  readonly batchSize: number;
  /** How many batches are worked at once, if the workload's concurrency allows that many. */
  readonly fetchers: number;
  /** Whether each enqueue wakes the workers. */
  readonly notify: boolean;
  /** Whether the queue has a table of its own. */
  readonly partition: boolean;
}

export const pgBoss: Contender<Settings> = {
  settings: { pool: 10, batchSize: 5000, fetchers: 2, notify: true, partition: false },
  tuning: {
    bulk: { notify: false },
    'enqueue-64': { pool: 4, notify: false },
    flow: { pool: 4, batchSize: 500, fetchers: 1, notify: false },
    'enqueue-1': { notify: false },
    latency: { batchSize: 1 },
    'blocked-vacuum': { batchSize: 1 },
  },
  alternatives: {
    'drain-24': [{ batchSize: 2000 }, { batchSize: 500, fetchers: 4 }],
    'drain-1': [{ batchSize: 2000 }],
    bulk: [{ partition: true }],
    'enqueue-64': [{ pool: 2 }, { pool: 10 }, { partition: true }],
    flow: [{ pool: 10 }, { notify: true }, { pool: 2, notify: true }],
    latency: [{ batchSize: 500 }],
  },

  async open(connectionString, { pool, batchSize, fetchers, notify, partition }, work) {
    const boss = new PgBoss({
      connectionString,
      max: pool,
      useListenNotify: notify,
      supervise: false,
      schedule: false,
    });
    await boss.on('error', console.error).start();
    await boss.createQueue(QUEUE_NAME, { notify, partition });
    if (work) {
      const options = {
        batchSize,
        localConcurrency: Math.min(fetchers, work.concurrency),
        burstWhenBatchFull: true,
        pollingIntervalSeconds: 0.5,
        notifyPollingIntervalSeconds: 0.5,
      };
      await boss.work<Payload>(QUEUE_NAME, options, async (jobs) => {
        for (const { data } of jobs) await work.handle(data);
      });
    }
    return {
      enqueue: (payload) => boss.send(QUEUE_NAME, payload),
      enqueueMany: (payloads) =>
        boss.insert(
          QUEUE_NAME,
          payloads.map((data) => ({ data })),
        ),
      close: () => boss.stop(),
    };
  },

  // pg-boss keeps completed jobs until its maintenance deletes them, a cost that is not measured.
  probe: (url) => probePostgres(url, "pgboss.job where state < 'completed'"),
};
