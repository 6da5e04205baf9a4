import { Inject } from '@fluojs/core';
import { type JobContext, QueueLifecycleService, QueueWorker } from '@fluojs/queue';

/** How the pretend payment provider treats an order's card. */
type Card = 'good' | 'times-out-once' | 'declined';

export class ChargeOrder {
  constructor(
    readonly orderId: string,
    readonly card: Card,
  ) {}
}

@QueueWorker(ChargeOrder, { attempts: 3, backoff: { type: 'exponential', delayMs: 100 }, concurrency: 2 })
export class ChargeWorker {
  async handle(job: ChargeOrder, { attempt, maxAttempts }: JobContext): Promise<void> {
    console.log(`Charging ${job.orderId}, attempt ${attempt} of ${maxAttempts}`);
    if (job.card === 'declined') throw new Error('The card was declined');
    if (job.card === 'times-out-once' && attempt === 1) throw new Error('The payment provider timed out');
    console.log(`Charged ${job.orderId}`);
  }
}

@Inject(QueueLifecycleService)
export class Checkout {
  constructor(private readonly queue: QueueLifecycleService) {}

  /** Resolves with the job's id once the store has it. The charge happens in the background. */
  placeOrder(orderId: string, card: Card): Promise<string> {
    return this.queue.enqueue(new ChargeOrder(orderId, card));
  }
}
