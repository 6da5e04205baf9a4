import { QueueLifecycleService } from '@fluojs/queue';
import { FluoFactory } from '@fluojs/runtime';
import { AppModule } from './app.module.js';
import { Checkout } from './orders.js';

const app = await FluoFactory.createApplicationContext(AppModule);
const checkout = await app.get(Checkout);
const queue = await app.get(QueueLifecycleService);

const orders = [
  ['order-1', 'good'],
  ['order-2', 'times-out-once'],
  ['order-3', 'declined'],
] as const;

const allSettled = new Promise<void>((resolve) => {
  let unsettled = orders.length;
  const countOne = () => --unsettled === 0 && resolve();
  queue.on('completed', countOne);
  queue.on('dead', countOne);
});
const ids = await Promise.all(orders.map(([orderId, card]) => checkout.placeOrder(orderId, card)));
await allSettled;

const { records } = await queue.inspectDeadLetters('ChargeOrder', { limit: 1 });
console.log('\nDead letter:', ...records.map(({ errorStack, ...record }) => record));
console.log('\nHealth:', await queue.health());
console.log('\nSnapshot:', JSON.stringify(queue.createPlatformStatusSnapshot(), null, 2));

// A dead job stays until it is replayed or discarded. This leaves a real store as the example found it.
await queue.discardDeadLetters('ChargeOrder', { ids });
await app.close();
