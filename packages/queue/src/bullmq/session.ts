import { createIORedisClient, RedisConnection } from 'bullmq';
import type { Redis } from 'ioredis';
import type { QueueRateLimiterOptions } from '../jobs/job-options.js';
import { Backend, type BackendOptions, type LoadedScripts } from './backend.js';
import type { StoreKeys } from './keys.js';
import type { Link } from './link.js';
import { defineLoops } from './script-loops.js';
import { ScriptRunner } from './script-runner.js';

/** What a store call works with: one link, with BullMQ's scripts defined on it. */
export class Session {
  readonly scripts: LoadedScripts;
  private readonly backends = new Map<string, Backend>();

  constructor(
    readonly link: Link,
    readonly keys: StoreKeys,
    private readonly options: BackendOptions,
  ) {
    defineLoops(link.redis);
    const client = createIORedisClient(link.redis);
    // The version check needs INFO, which some servers deny, and it writes to the console.
    const settings = { shared: true, blocking: false, skipVersionCheck: true, skipWaitingForReady: true };
    const connection = new RedisConnection(client, settings).on('error', () => undefined);
    this.scripts = { connection, client, runner: new ScriptRunner(link, client) };
  }

  get redis(): Redis {
    return this.link.redis;
  }

  /** BullMQ's operations on one queue. `limiter` applies to its fetches. */
  queue(name: string, limiter?: QueueRateLimiterOptions): Backend {
    const cacheKey = limiter ? `${name}:${limiter.max}:${limiter.duration}` : name;
    let backend = this.backends.get(cacheKey);
    if (!backend) {
      backend = new Backend(this.link, this.scripts, name, { ...this.options, limiter });
      this.backends.set(cacheKey, backend);
    }
    return backend;
  }

  /** Runs one of the driver's own scripts. They are short enough to send each time, and unlike MULTI work on a full Redis. */
  evaluate<Reply>(lua: string, keys: readonly string[], args: readonly (string | number)[]): Promise<Reply> {
    return this.redis.eval(lua, keys.length, ...keys, ...args) as Promise<Reply>;
  }

  /** Makes a queue known to `stats`. It is repeated often, in case Redis has come back empty. */
  register(queue: string): Promise<unknown> {
    return this.redis.sadd(this.keys.queues, queue);
  }
}
