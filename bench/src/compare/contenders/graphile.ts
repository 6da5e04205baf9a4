import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import type { Payload } from '../../harness/client.js';
import { probePostgres, QUEUE_NAME } from '../../harness/probe.js';
import type { Contender } from './contender.js';

interface Settings {
  readonly pool: number;
  /** Jobs fetched at once; -1 turns the local queue off. */
  readonly localQueue: number;
  /** How long completions wait to share a statement; -1 sends each alone. */
  readonly batchDelayMs: number;
  /** The pause after a fetch that did not fill the local queue; 0 is none. */
  readonly refetchDelayMs: number;
}

const logger = new Logger(() => (level, message) => {
  if (level === 'error') console.error(message);
});

export const graphile: Contender<Settings> = {
  settings: { pool: 10, localQueue: 5000, batchDelayMs: 0, refetchDelayMs: 0 },
  tuning: {
    // Commits that notify take turns, so more connections only add contention.
    'enqueue-64': { pool: 4 },
    flow: { pool: 4, localQueue: 500, batchDelayMs: 20, refetchDelayMs: 20 },
    latency: { localQueue: 1 },
    'blocked-vacuum': { localQueue: 1 },
  },
  alternatives: {
    'drain-24': [{ localQueue: 500 }, { localQueue: 2000, pool: 25 }],
    'drain-1': [{ localQueue: 500 }, { localQueue: 2000 }],
    'enqueue-64': [{ pool: 2 }, { pool: 10 }, { pool: 25 }],
    flow: [{ pool: 2 }, { pool: 10 }, { refetchDelayMs: 50 }, { pool: 25, batchDelayMs: 0, refetchDelayMs: 0 }],
    latency: [{ localQueue: 500 }, { localQueue: -1, batchDelayMs: -1 }],
  },

  async open(connectionString, { pool, localQueue: size, batchDelayMs, refetchDelayMs }, work) {
    const worker = {
      connectionString,
      maxPoolSize: pool,
      localQueue: {
        size,
        ...(refetchDelayMs > 0 && { refetchDelay: { durationMs: refetchDelayMs, threshold: size - 1 } }),
      },
      completeJobBatchDelay: batchDelayMs,
      failJobBatchDelay: batchDelayMs,
    };
    const utils = await makeWorkerUtils({ logger, preset: { worker } });
    const runner =
      work &&
      (await run({
        logger,
        preset: { worker: { ...worker, concurrentJobs: work.concurrency } },
        noHandleSignals: true,
        parsedCronItems: [],
        taskList: { [QUEUE_NAME]: (payload) => void work.handle(payload as Payload) },
      }));
    return {
      enqueue: (payload) => utils.addJob(QUEUE_NAME, payload),
      enqueueMany: (payloads) => utils.addJobs(payloads.map((payload) => ({ identifier: QUEUE_NAME, payload }))),
      close: () => Promise.all([runner?.stop(), utils.release()]),
    };
  },

  probe: (url) => probePostgres(url, 'graphile_worker._private_jobs'),
};
