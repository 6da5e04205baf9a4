import { createPostgresBackend, Queue, Worker } from 'bullmq';
import { type Client, type Payload, type Work, withClient } from '../../harness/client.js';
import { probePostgres, probeRedis, QUEUE_NAME } from '../../harness/probe.js';
import type { Contender } from './contender.js';

const removeOnComplete = { count: 0 };

const processorOf = (work: Work) => async (job: { data: Payload }) => work.handle(job.data);

interface Part {
  waitUntilReady(): Promise<unknown>;
  close(): Promise<void>;
}

interface Producer extends Part {
  add(name: string, data: Payload): Promise<unknown>;
  addBulk(jobs: { name: string; data: Payload }[]): Promise<unknown>;
}

async function connect(queue: Producer, startWorker?: () => Part): Promise<Client> {
  await queue.waitUntilReady();
  const worker = startWorker?.();
  await worker?.waitUntilReady();
  return {
    enqueue: (payload) => queue.add(QUEUE_NAME, payload),
    enqueueMany: (payloads) => queue.addBulk(payloads.map((data) => ({ name: QUEUE_NAME, data }))),
    close: () => Promise.all([worker?.close(), queue.close()]),
  };
}

export const bullmqOnRedis: Contender<{ readonly maxEvents: number; readonly autoPipelining: boolean }> = {
  settings: { maxEvents: 10_000, autoPipelining: false },
  alternatives: {
    'drain-24': [{ maxEvents: 100 }, { autoPipelining: true }],
    'enqueue-64': [{ maxEvents: 100 }, { autoPipelining: true }],
    flow: [{ maxEvents: 100 }, { autoPipelining: true }],
  },

  open(url, { maxEvents, autoPipelining }, work) {
    const connection = { url, enableAutoPipelining: autoPipelining };
    return connect(
      new Queue(QUEUE_NAME, { connection, streams: { events: { maxLen: maxEvents } } }),
      work &&
        (() =>
          new Worker(QUEUE_NAME, processorOf(work), { connection, concurrency: work.concurrency, removeOnComplete })),
    );
  },

  probe: probeRedis,
};

export const bullmqOnPostgres: Contender<{ readonly pool: number }> = {
  settings: { pool: 10 },
  tuning: { 'enqueue-64': { pool: 25 } },
  alternatives: {
    'drain-24': [{ pool: 4 }, { pool: 25 }],
    'enqueue-64': [{ pool: 4 }, { pool: 10 }],
    flow: [{ pool: 4 }, { pool: 25 }],
  },

  open(connectionString, { pool }, work) {
    const connection = { connectionString, max: pool };
    const options = { connection, concurrency: work?.concurrency, removeOnComplete };
    return connect(
      new Queue(QUEUE_NAME, { connection: { ...connection, migrate: true } }, createPostgresBackend),
      work && (() => new Worker(QUEUE_NAME, processorOf(work), options, createPostgresBackend)),
    );
  },

  probe: (url) => probePostgres(url, 'bullmq.job'),

  // It claims one job at a time, and with vacuum blocked each claim passes every dead row.
  discardWaiting: (connection) =>
    withClient(Promise.resolve(new Queue(QUEUE_NAME, { connection }, createPostgresBackend)), (queue) => queue.drain()),
};
