import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { createQueue, NonRetryableError } from '@fluojs/queue/standalone';
import { postgresDriver } from '@fluojs/queue-db';
import { expect, onTestFinished } from 'vitest';
import { sharedPostgresUrl, sharedRedisUrl, uniqueName } from '../../../tooling/servers/for-tests.js';

const quiet = { log() {}, warn() {}, error() {} };

/** Each makes a store of its own, as queue options and as the command's flags. */
export const stores = {
  redis(prefix = uniqueName()) {
    return { options: { redis: sharedRedisUrl(), prefix }, flags: ['--redis', sharedRedisUrl(), '--prefix', prefix] };
  },
  postgres(schema = uniqueName()) {
    const database = postgresDriver({ connectionString: sharedPostgresUrl(), schema });
    return { options: { database }, flags: ['--database', sharedPostgresUrl(), '--schema', schema] };
  },
};

/** A queue that is stopped when the test ends. */
export function openQueue(options) {
  const queue = createQueue({ logger: quiet, workerShutdownTimeoutMs: 0, ...options });
  onTestFinished(() => queue.stop());
  return queue;
}

/** A running queue `mail`, whose `send` jobs die of their payload's `error` until `repair` is called. */
export async function startMailQueue(options) {
  const queue = openQueue({ keepCompletedMs: 60_000, ...options });
  let isRepaired = false;
  queue.processors.register('mail', 'send', ({ error }) => {
    if (error && !isRepaired) throw new NonRetryableError(error);
  });
  await queue.start();
  return {
    queue,
    repair() {
      isRepaired = true;
    },
    async kill(...payloads) {
      const ids = await queue.port.enqueueMany('mail', 'send', payloads);
      await expect.poll(async () => (await queue.getJob('mail', ids.at(-1)))?.state, { timeout: 10_000 }).toBe('dead');
      return ids;
    },
  };
}

export const countsOf = async (queue, name) => (await queue.stats()).queues.find((each) => each.queue === name)?.counts;

/** Starts `fluo-queue` with no variables but `env`. It is killed when the test ends. */
export function startCommand(args, env = {}) {
  const cli = fileURLToPath(new URL('../src/cli.ts', import.meta.url));
  const child = spawn(process.execPath, ['--import', 'tsx', cli, ...args], { env });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

export async function outcomeOf(child) {
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { stdout, stderr, code };
}

export function runCommand(args, { env = {}, input = '' } = {}) {
  const child = startCommand(args, env);
  child.stdin.end(input);
  return outcomeOf(child);
}
