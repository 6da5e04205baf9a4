import {
  type IRedisTransaction,
  type MinimalJob,
  type QueueBaseOptions,
  QueueKeys,
  type RedisClient,
  type RedisConnection,
  RedisQueueBackend,
  type WorkerOptions,
} from 'bullmq';
import { MAX_BATCH_BYTES } from '../driver/contract.js';
import type { Link } from './link.js';
import { FETCH } from './script-loops.js';
import type { ScriptRunner } from './script-runner.js';

/** What BullMQ's scripts read of a worker's options. */
export type BackendOptions = Pick<
  WorkerOptions,
  'prefix' | 'lockDuration' | 'stalledInterval' | 'maxStalledCount' | 'limiter'
>;

/** BullMQ's answer to a fetch. With no job, it may say how long the rate limit lasts, or when the next job is due. */
export type Fetched = [fields: string[] | 0, id: string, limitedForMs: number, nextDueAt: number];

/** BullMQ's view of a link, on which its scripts are defined. */
export interface LoadedScripts {
  readonly connection: RedisConnection;
  readonly client: RedisClient;
  readonly runner: ScriptRunner;
}

/**
 * BullMQ's scripts for one queue, run on our link and without its `Job` objects. A negative number in answer is one of
 * BullMQ's error codes: the job is missing, in another state, or not locked by the caller.
 */
export class Backend extends RedisQueueBackend {
  /** When jobs were last about to be added through this link. */
  preparedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly link: Link,
    private readonly scripts: LoadedScripts,
    queue: string,
    options: BackendOptions,
  ) {
    const keys = new QueueKeys(options.prefix);
    const toKey = (type: string): string => keys.toKey(queue, type);
    super(scripts.connection, queue, keys.getKeys(queue), toKey, options as QueueBaseOptions, undefined, false);
  }

  lockKey(id: string): string {
    return this.toKey(`${id}:lock`);
  }

  /** Locks up to `limit` jobs. Only the last answer can be an error or lack a job. */
  async fetch(token: string, limit: number): Promise<(Fetched | Error)[]> {
    const args = await this.moveToActive(token);
    return this.scripts.runner.runLoop(this.commandOf(FETCH), [...args, limit, MAX_BATCH_BYTES]);
  }

  /** Puts an active job back at the front of its priority. */
  giveBack(id: string, token: string): Promise<number> {
    return this.moveJobFromActiveToWait(id, token).catch(toErrorCode);
  }

  /** Moves a failed job to the back of its priority, with no attempts made. */
  revive(id: string): Promise<number> {
    const reset = { resetAttemptsMade: true, resetAttemptsStarted: true };
    return this.retryFinishedJob({ id, opts: {} } as MinimalJob, 'failed', reset).then(() => 0, toErrorCode);
  }

  /** Runs one of BullMQ's scripts. */
  script(name: string, args: unknown[]): Promise<number> {
    return this.execCommand(this.scripts.client, name, args);
  }

  /**
   * Puts up to 1,000 delayed jobs that have come due in line, as a fetch does. BullMQ has no call for just that, but a
   * retry begins with it, and then finds no job under an id that BullMQ never allows.
   */
  promoteDueJobs(): Promise<unknown> {
    return this.script('retryJob', this.retryJobArgs('0', false, '0'));
  }

  override execCommand(client: RedisClient | IRedisTransaction, name: string, args: unknown[]): Promise<number> {
    // BullMQ builds a fetch's arguments only on the way to sending it, so they are handed back for `fetch` to send.
    if (name === FETCH) return args as never;
    if (client === this.scripts.client) return this.scripts.runner.run(this.commandOf(name), args);
    this.link.shareWrite();
    return super.execCommand(client, name, args);
  }

  protected override toNextJobData(reply: unknown[]): unknown[] {
    return reply;
  }

  private commandOf(script: string): string {
    return `${script}:${this.version}`;
  }
}

function toErrorCode(error: { code?: unknown }): number {
  if (typeof error.code === 'number') return error.code;
  throw error;
}
