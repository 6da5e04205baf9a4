import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Queue } from '@fluojs/queue/standalone';
import { ChargeCard, DeliverWebhook, ExportOrders, ResizeImage, SendReceipt } from './shop.js';

const TICK_MS = 500;
const WAVE_MS = 45_000;

let lastOrderId = 48_000;

function order(): object[] {
  const orderId = ++lastOrderId;
  return [
    new ChargeCard(orderId, randomInt(500, 25_000)),
    new SendReceipt(orderId, `customer${randomInt(1000, 9999)}@example.com`),
    new DeliverWebhook('https://hooks.example.com/orders', { type: 'order.paid', orderId }),
  ];
}

const image = () => new ResizeImage(`products/${randomInt(10_000, 99_999)}.jpg`, [320, 960]);

const many = <Item>(count: number, make: () => Item): Item[] => Array.from({ length: count }, make);

/** Orders come in waves that the workers only just keep up with, while a large import of images drains. */
export async function sendTraffic(queue: Queue, signal: AbortSignal): Promise<void> {
  await queue.pause(ExportOrders);
  await queue.enqueueMany([...many(60, order).flat(), ...many(1200, image), ...many(3, () => new ExportOrders())]);
  while (!signal.aborted) {
    const wave = 1 + Math.sin((2 * Math.PI * performance.now()) / WAVE_MS);
    await queue.enqueueMany([...many(Math.round(5 * wave), order).flat(), ...many(randomInt(4), image)]);
    await sleep(TICK_MS);
  }
}
