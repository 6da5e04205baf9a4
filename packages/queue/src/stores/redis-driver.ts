import type { DriverContext, QueueDriver } from '../driver/contract.js';
import type { RedisStoreOptions } from '../driver/redis-options.js';

/** Creates the BullMQ driver, unopened. BullMQ and ioredis are loaded here and no sooner. */
export async function createRedisDriver(options: RedisStoreOptions, context: DriverContext): Promise<QueueDriver> {
  const { BullMqDriver } = await import('../bullmq/bullmq-driver.js');
  return new BullMqDriver(options, context);
}
