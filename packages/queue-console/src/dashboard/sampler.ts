import { messageOf, type QueueStats, withDeadline } from '@fluojs/queue/driver';
import type { QueueStatsResult } from '@fluojs/queue/standalone';
import { type ObservedQueue, readStoreCondition, type StoreCondition } from '../store-condition.js';

/** The counts of every queue at one moment. */
export interface Sample {
  readonly takenAt: number;
  readonly condition: StoreCondition;
  readonly queues: readonly QueueStats[];
  readonly partial: boolean;
  /** Why there are no counts. */
  readonly failure: string | undefined;
}

/** How many jobs were waiting in each queue. */
export interface BacklogPoint {
  readonly at: number;
  readonly waiting: ReadonlyMap<string, number>;
}

const HISTORY_MS = 5 * 60_000;
const MIN_REST_MS = 1500;
const MAX_REST_MS = 5000;
const MAX_AGE_MS = 12_000;
const PAGE_WAIT_MS = 150;

/**
 * Counting is the one read whose cost grows with the number of jobs. So all viewers share one count, pages are given
 * the last one while the next is taken, and nothing is counted while nobody looks.
 */
export class Sampler {
  history: readonly BacklogPoint[] = [];
  private latest: Sample | undefined;
  private inFlight: Promise<Sample> | undefined;
  private restUntil = 0;

  constructor(private readonly queue: ObservedQueue) {}

  /** A sample of the last few seconds. It never rejects. */
  async recent(): Promise<Sample> {
    const { latest } = this;
    if (!latest || Date.now() - latest.takenAt > MAX_AGE_MS) return this.refresh();
    if (Date.now() >= this.restUntil) void this.refresh();
    return latest;
  }

  /** Like `recent`, but gives up rather than hold a page back. The page then asks again. */
  forPage(): Promise<Sample | undefined> {
    return withDeadline<Sample | undefined>(this.recent(), PAGE_WAIT_MS, () => undefined);
  }

  /** Resolves once samples show a change that has just been made. A count already under way may have missed it. */
  async catchUp(): Promise<void> {
    await this.inFlight;
    await this.refresh();
  }

  private refresh(): Promise<Sample> {
    this.inFlight ??= this.take().finally(() => {
      this.inFlight = undefined;
    });
    return this.inFlight;
  }

  private async take(): Promise<Sample> {
    const startedAt = Date.now();
    let failure: string | undefined;
    const { queues, partial } = await this.queue.stats().catch((error: unknown): QueueStatsResult => {
      failure = messageOf(error);
      return { queues: [] };
    });
    const condition = await readStoreCondition(this.queue, partial);
    const takenAt = Date.now();
    // The slower the count, the longer the store is left in peace after it.
    this.restUntil = takenAt + Math.min(Math.max(5 * (takenAt - startedAt), MIN_REST_MS), MAX_REST_MS);
    this.latest = { takenAt, condition, queues, partial: partial ?? false, failure };
    if (failure === undefined) {
      const waiting = new Map(queues.map(({ queue, counts }) => [queue, counts.waiting]));
      this.history = [...this.history.filter(({ at }) => at > takenAt - HISTORY_MS), { at: takenAt, waiting }];
    }
    return this.latest;
  }
}
