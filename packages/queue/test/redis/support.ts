import { type CreateQueueOptions, createQueue } from '@fluojs/queue/standalone';
import { Redis } from 'ioredis';
import { expect, onTestFinished } from 'vitest';
import { sharedRedisUrl, uniqueName } from '../../../../tooling/servers/for-tests.js';
import { startRedis } from '../../../../tooling/servers/index.js';

/** Polls until the assertion that follows holds. */
export const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 20_000, interval: 20 });

/** Closes a BullMQ queue or worker when the test ends. */
export function closedAfterTest<Resource extends { close(): Promise<unknown> }>(resource: Resource): Resource {
  onTestFinished(async () => void (await resource.close()));
  return resource;
}

/** A place in Redis for one test: a client to look with, and queues that stop when the test ends. */
function workbench(url: string, prefix: string) {
  const redis = new Redis(url).on('error', () => undefined);
  onTestFinished(() => redis.disconnect());
  const logs: string[] = [];
  const record = (message: string) => void logs.push(message);

  function create(options: CreateQueueOptions = {}) {
    const logger = { log: record, warn: record, error: record };
    const queue = createQueue({ redis: url, prefix, logger, workerShutdownTimeoutMs: 100, ...options });
    onTestFinished(() => queue.stop());
    return queue;
  }

  /** Starts a queue with processors, given by `queue:name`, or by one word for both. */
  async function start(processors = {}, options: CreateQueueOptions = {}, processorOptions = {}) {
    const queue = create({ defaultAttempts: 1, ...options });
    for (const [key, handler] of Object.entries(processors)) {
      const [queueName, name = queueName] = key.split(':');
      queue.processors.register(queueName, name, handler, processorOptions);
    }
    await queue.start();
    return queue;
  }

  /** How often the server has run a command, scripts' own calls included. */
  async function callsOf(command: string) {
    return Number(new RegExp(`cmdstat_${command}:calls=(\\d+)`).exec(await redis.info('commandstats'))?.[1] ?? 0);
  }

  const bullOptions = { connection: { host: redis.options.host, port: redis.options.port }, prefix };
  return { url, prefix, redis, logs, bullOptions, create, start, callsOf };
}

/** Uses the shared Redis, under a prefix of its own unless one is given. */
export const onSharedRedis = (prefix = uniqueName()) => workbench(sharedRedisUrl(), prefix);

/** Uses a new Redis, which the test may break or measure. */
export async function onOwnRedis(...args: string[]) {
  const server = await startRedis({ args: ['--save', '', ...args] });
  onTestFinished(() => server.stop());
  return { server, ...workbench(server.url, 'bull') };
}

export async function countsOf(queue, name: string) {
  return (await queue.stats()).queues.find((each) => each.queue === name)?.counts;
}

export function fail(): never {
  throw new Error('it broke');
}

/** A dead letter as fluo's own queue writes it. */
export const fluoRecord = (jobName: string, jobId: string, fields = {}) =>
  JSON.stringify({
    attemptsMade: 1,
    errorMessage: 'it broke',
    failedAt: new Date().toISOString(),
    jobId,
    jobName,
    payload: { jobId },
    ...fields,
  });
