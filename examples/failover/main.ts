import { setTimeout as sleep } from 'node:timers/promises';
import { createQueue, QueueWorker } from '@fluojs/queue/standalone';
import { embeddedDriver } from '@fluojs/queue-db';
import { startRedis } from '../../tooling/servers/index.js';

class ShipOrder {
  constructor(readonly order: number) {}
}

const shipped = new Set<number>();
let placed = 0;
let rejected = 0;

@QueueWorker(ShipOrder, { concurrency: 4 })
class ShippingWorker {
  // A job that was running when its store died may run again, so shipping twice must do no harm.
  handle({ order }: ShipOrder): void {
    shipped.add(order);
  }
}

// A throwaway Redis, so that there is one to kill. These flags make it keep every job that it has acknowledged.
const redis = await startRedis({ args: ['--appendonly', 'yes', '--appendfsync', 'always'] });

// With both stores given, the queue moves between them by itself. A fleet would use postgresDriver here.
const queue = createQueue({
  redis: redis.url,
  database: embeddedDriver({ memory: true }),
  workers: [new ShippingWorker()],
  // Short, so that a job that the kill catches between Redis and the worker comes back while you watch.
  leaseMs: 4000,
});
queue.on('driver-changed', ({ previous, driver }) => console.log(`>>> Switched from ${previous} to ${driver}`));
await queue.start();

async function placeOrdersForASecond(): Promise<void> {
  for (let count = 0; count < 50; count++, await sleep(20)) {
    await queue.enqueue(new ShipOrder(placed++)).catch(() => rejected++);
  }
  const { details, health } = queue.createPlatformStatusSnapshot();
  console.log(`live: ${details.driver?.padEnd(8)}  ${health.status}  placed ${placed}  shipped ${shipped.size}`);
}

async function placeOrders(seconds: number): Promise<void> {
  for (let second = 0; second < seconds; second++) await placeOrdersForASecond();
}

await placeOrders(2);

console.log('>>> kill -9 Redis');
await Promise.all([redis.kill(), placeOrders(3)]);

console.log('>>> Restarting Redis');
await redis.restart();
while (queue.createPlatformStatusSnapshot().details.driver !== 'bullmq') await placeOrdersForASecond();
await placeOrders(1);

while ((await queue.health()).depth > 0) await sleep(100);
console.log(`\n${placed} orders placed, ${rejected} rejected, ${placed - rejected - shipped.size} lost`);

await queue.stop();
await redis.stop();
