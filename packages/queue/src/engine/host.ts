import type { RedisClientLike } from '../driver/redis-options.js';
import type { QueueLogger } from '../jobs/logger.js';

/** What surrounds a queue: a fluo application, or a plain program. */
export interface QueueHost {
  readonly logger: QueueLogger;
  /** The worker classes that are known without constructing anything, so that their jobs can be enqueued early. */
  workerTypes(): readonly object[];
  /** Every worker instance. It is called again only if it failed. */
  workers(): Promise<readonly object[]>;
  /** The application's own Redis client. It is not called if `redis` is given or `driver` is `database`. */
  redisClient?(): Promise<{ readonly client: RedisClientLike; readonly dependencyId: string } | undefined>;
  /** Is told at start, after `redisClient`, which queues this registration works. Throwing fails the start. */
  reserveQueues?(queues: readonly string[]): void | Promise<void>;
  /** Workers wait for this, though `start` does not. If it rejects they never start. Default: no wait. */
  ready?(): Promise<void>;
}
