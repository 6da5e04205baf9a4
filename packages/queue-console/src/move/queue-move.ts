import {
  type DatabaseDriver,
  groupBy,
  inBatches,
  type NewJob,
  pause,
  type QueueDriver,
  STORE_CALL_TIMEOUT_MS,
  type StoredJob,
} from '@fluojs/queue/driver';
import { movedId } from './moved-id.js';

/** The two ends of a move, open. */
export interface MoveStores {
  readonly redis: QueueDriver;
  readonly database: DatabaseDriver;
}

const MOVABLE_STATES = ['waiting', 'active', 'delayed', 'dead'] as const;

export type MovableState = (typeof MOVABLE_STATES)[number];

const PAGE_SIZE = 250;
export const POLL_MS = 100;

/**
 * A process that still has both stores forwards due Postgres jobs to Redis, where the original would swallow the copy
 * just before the move deletes it. So a copy is not due until its original is long gone.
 */
export const HOLD_MS = 2000;

/**
 * Moves one queue from Redis to Postgres, a page at a time. A job leaves Redis only after Postgres has it, under an id
 * that a repeat arrives at again, so an interruption at any point neither loses a job nor stores it twice.
 */
export class QueueMove {
  readonly moved: Record<MovableState, number> = { waiting: 0, active: 0, delayed: 0, dead: 0 };
  private readonly movedIds = new Set<string>();

  constructor(
    private readonly stores: MoveStores,
    readonly queue: string,
    private readonly signal: AbortSignal,
    private readonly onMoved: (count: number) => void,
  ) {}

  /** Moves every job that is not running. */
  async moveIdle(): Promise<void> {
    // In the direction that jobs travel, so that one that changes state meanwhile is met later.
    for (const state of ['delayed', 'waiting', 'dead'] as const) await this.moveAll(state);
  }

  /** Waits until no job is running on Redis, or until `deadline`. */
  async awaitActive(deadline: number): Promise<void> {
    while (Date.now() < deadline && (await this.firstPage('active', 1)).length > 0) {
      this.signal.throwIfAborted();
      await pause(POLL_MS);
    }
  }

  /** The states in which Redis has jobs of the queue. */
  async remaining(): Promise<MovableState[]> {
    const pages = await Promise.all(MOVABLE_STATES.map((state) => this.firstPage(state, 1)));
    return MOVABLE_STATES.filter((_, index) => pages[index]?.length);
  }

  async moveAll(state: MovableState): Promise<void> {
    for (let page = await this.firstPage(state); page.length > 0; page = await this.firstPage(state)) {
      for (const jobs of inBatches(page)) {
        this.signal.throwIfAborted();
        this.refuseReturners(state, jobs);
        await (state === 'dead' ? this.moveDead(jobs) : this.moveUnfinished(jobs));
        this.moved[state] += jobs.length;
        this.onMoved(jobs.length);
      }
    }
  }

  /** A page can be empty and yet not the last, if its jobs changed state or were evicted. */
  private async firstPage(state: MovableState, limit = PAGE_SIZE, after?: string): Promise<StoredJob[]> {
    const { jobs, cursor } = await this.stores.redis.listJobs(this.queue, { state, limit, cursor: after });
    return jobs.length === 0 && cursor ? this.firstPage(state, PAGE_SIZE, cursor) : jobs;
  }

  /** Without this, the move and a forwarding process would hand the same jobs back and forth for ever. */
  private refuseReturners(state: MovableState, jobs: readonly StoredJob[]): void {
    for (const id of jobs.map((job) => `${state}:${movedId(job)}`)) {
      if (this.movedIds.has(id)) {
        throw new Error(
          `Moved jobs of ${this.queue} are back in Redis, so a process still uses it. Switch every process to driver 'database', then run this again.`,
        );
      }
      this.movedIds.add(id);
    }
  }

  private async moveUnfinished(jobs: readonly StoredJob[]): Promise<void> {
    const copies = jobs.map(copyOf);
    await this.store(copies);
    await Promise.all(jobs.map(({ id }) => this.stores.redis.cancel(this.queue, id)));
    // Changes nothing, unless a copy that an interrupted run left had come due and was forwarded just now.
    await this.store(copies);
  }

  private async store(copies: readonly NewJob[]): Promise<void> {
    const results = await this.stores.database.add(copies, STORE_CALL_TIMEOUT_MS);
    const failure = results.find((result) => typeof result !== 'string');
    if (failure) throw failure;
  }

  private async moveDead(jobs: readonly StoredJob[]): Promise<void> {
    await this.stores.database.addDead(jobs.map((job) => ({ ...job, id: movedId(job) })));
    for (const [name, named] of groupBy(jobs, (job) => job.name)) {
      await this.stores.redis.discardDead({ name, queue: this.queue, ids: named.map(({ id }) => id) });
    }
  }
}

function copyOf(job: StoredJob): NewJob {
  const { queue, name, payload, notes, priority, maxAttempts, attemptsMade, backoff, uniqueKey, runAt } = job;
  const due = runAt > Date.now() + HOLD_MS ? { runAt } : { delayMs: HOLD_MS };
  return {
    id: movedId(job),
    queue,
    name,
    payload,
    notes,
    priority,
    maxAttempts,
    attemptsMade,
    backoff,
    uniqueKey,
    ...due,
  };
}
