import { batchLength } from '../driver/batches.js';

/** Two calls keep both this process and the store busy. More would only make the batches smaller. */
const MAX_CALLS_IN_FLIGHT = 2;
/** A store that works through calls one by one stays busy only if the next are already there. */
const MAX_PIPELINED_CALLS = 4;
/** Fewer items than this gain less from overlapping than a call of their own costs. */
const MIN_PIPELINED_BATCH = 8;

interface BatcherOptions<Item> {
  /** Decides how long items gather before an idle batcher sends them. */
  defer(flush: () => void): void;
  sizeOf(item: Item): number;
  /** Whether to spread items over several calls, rather than send all that fit in one. Default: no. */
  pipelines?(): boolean;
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

  private get freeCalls(): number {
    return (this.options.pipelines?.() ? MAX_PIPELINED_CALLS : MAX_CALLS_IN_FLIGHT) - this.inFlight;
  }

  private nextBatchLength(): number {
    const fitting = batchLength(this.queue, this.head, this.options.sizeOf);
    if (!this.options.pipelines?.()) return fitting;
    return Math.min(fitting, Math.max(Math.ceil(this.backlog / this.freeCalls), MIN_PIPELINED_BATCH));
  }

  private flushSoon(): void {
    if (this.deferred || this.backlog === 0 || this.freeCalls <= 0) return;
    this.deferred = true;
    this.options.defer(this.flush);
  }

  private readonly flush = (): void => {
    this.deferred = false;
    const batch = this.queue.slice(this.head, this.head + this.nextBatchLength());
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
