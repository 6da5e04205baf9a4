import { batchLength } from '../driver/batches.js';

/** Two calls keep both this process and the store busy. More would only make the batches smaller. */
const MAX_CALLS_IN_FLIGHT = 2;

interface BatcherOptions<Item> {
  /** Decides how long items gather before an idle batcher sends them. */
  defer(flush: () => void): void;
  sizeOf(item: Item): number;
  /** It must not reject. */
  send(batch: Item[]): Promise<void>;
}

/** Merges items into store calls without a timer: an item waits only while earlier calls are under way. */
export class Batcher<Item> {
  private queue: Item[] = [];
  private head = 0;
  private inFlight = 0;
  private deferred = false;

  constructor(private readonly options: BatcherOptions<Item>) {}

  /** How many items have not been sent yet. */
  get backlog(): number {
    return this.queue.length - this.head;
  }

  add(item: Item): void {
    this.queue.push(item);
    this.flushSoon();
  }

  private flushSoon(): void {
    if (this.deferred || this.inFlight >= MAX_CALLS_IN_FLIGHT || this.backlog === 0) return;
    this.deferred = true;
    this.options.defer(this.flush);
  }

  private readonly flush = (): void => {
    this.deferred = false;
    const batch = this.queue.slice(this.head, this.head + batchLength(this.queue, this.head, this.options.sizeOf));
    this.head += batch.length;
    // Copying only once half is spent keeps a long backlog linear.
    if (this.head >= this.backlog) {
      this.queue = this.queue.slice(this.head);
      this.head = 0;
    }
    this.inFlight++;
    void this.options.send(batch).then(() => {
      this.inFlight--;
      this.flushSoon();
    });
    this.flushSoon();
  };
}
