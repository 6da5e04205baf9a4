// The background work of an imaginary shop. Every handler only sleeps, and some of them fail.
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JobContext, NonRetryableError, QueueWorker } from '@fluojs/queue/standalone';

const happens = (chance: number): boolean => Math.random() < chance;

export class SendReceipt {
  constructor(
    readonly orderId: number,
    readonly to: string,
  ) {}
}

export class ChargeCard {
  constructor(
    readonly orderId: number,
    readonly cents: number,
  ) {}
}

export class DeliverWebhook {
  constructor(
    readonly url: string,
    readonly event: { readonly type: string; readonly orderId: number },
  ) {}
}

export class ResizeImage {
  constructor(
    readonly key: string,
    readonly widths: readonly number[],
  ) {}
}

export class ExportOrders {
  readonly format = 'csv';
}

class SyncInventory {}

@QueueWorker(SendReceipt, { queue: 'email', concurrency: 4 })
class ReceiptWorker {
  async handle({ to }: SendReceipt): Promise<void> {
    await sleep(randomInt(200, 500));
    if (happens(0.01)) throw new NonRetryableError(`The mailbox ${to} does not exist`);
  }
}

@QueueWorker(ChargeCard, {
  queue: 'payments',
  concurrency: 6,
  attempts: 5,
  backoff: { type: 'exponential', delayMs: 8000 },
})
class ChargeWorker {
  async handle({ orderId }: ChargeCard): Promise<{ chargeId: string }> {
    await sleep(randomInt(200, 700));
    if (happens(0.1)) throw new Error('The payment gateway timed out');
    return { chargeId: `ch_${orderId}` };
  }
}

@QueueWorker(DeliverWebhook, {
  queue: 'webhooks',
  concurrency: 8,
  attempts: 2,
  backoff: { type: 'fixed', delayMs: 500 },
})
class WebhookWorker {
  async handle({ url, event }: DeliverWebhook): Promise<void> {
    await sleep(randomInt(50, 300));
    if (happens(0.2)) throw new Error(`${new URL(url).host} answered 503 for order ${event.orderId}`);
    if (happens(0.08)) throw new Error(`The request timed out after ${randomInt(5000, 5100)} ms`);
  }
}

@QueueWorker(ResizeImage, { queue: 'images', concurrency: 3 })
class ImageWorker {
  handle(): Promise<void> {
    return sleep(randomInt(300, 700));
  }
}

@QueueWorker(ExportOrders, { queue: 'reports', schedule: { cron: '0 3 * * *', timezone: 'Europe/Berlin' } })
class ExportWorker {
  async handle(_job: ExportOrders, { progress, signal }: JobContext): Promise<void> {
    for (let percent = 0; percent < 100; percent += 5) {
      await progress(percent);
      await sleep(1000, undefined, { signal });
    }
  }
}

@QueueWorker(SyncInventory, { queue: 'inventory', schedule: { cron: '*/15 * * * * *' } })
class InventoryWorker {
  handle(): Promise<void> {
    return sleep(4000);
  }
}

export const workers = [ReceiptWorker, ChargeWorker, WebhookWorker, ImageWorker, ExportWorker, InventoryWorker].map(
  (Worker) => new Worker(),
);
