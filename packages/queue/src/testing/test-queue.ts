import { AssertionError } from 'node:assert';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { inspect, isDeepStrictEqual } from 'node:util';
import type { QueueEvents } from '../engine/events.js';
import type { QueueHost } from '../engine/host.js';
import { readPayload } from '../engine/job-notes.js';
import type { QueueOptions } from '../engine/queue-options.js';
import type { QueueLifecycleService } from '../engine/queue-service.js';
import type { QueueJobType } from '../jobs/job-options.js';
import { MemoryDriver } from './memory-driver.js';
import { TestService } from './test-service.js';

/** A job as it was stored. */
export interface EnqueuedJob<Job = unknown> {
  readonly id: string;
  readonly queue: string;
  readonly jobName: string;
  /** The payload, as a handler would get it. */
  readonly job: Job;
  readonly priority: number;
  readonly attempts: number;
  /** From `delayMs` or `debounce`. */
  readonly delayMs: number | undefined;
  readonly runAt: Date | undefined;
}

/** What one `runUntilIdle` did, in order. */
export interface RunSummary {
  readonly completed: readonly QueueEvents['completed'][];
  readonly failed: readonly QueueEvents['failed'][];
  readonly dead: readonly QueueEvents['dead'][];
}

/** A queue for tests: the real engine, with jobs in memory that run only when the test says so. */
export class TestQueue {
  /** Hand this to the code under test. */
  readonly queue: QueueLifecycleService;
  private readonly service: TestService;
  private readonly driver = new MemoryDriver();

  /** `createTestQueue` and `createFluoTestQueue` call this. */
  constructor(options: QueueOptions, host: Omit<QueueHost, 'logger'>) {
    this.service = new TestService(options, host, this.driver);
    this.queue = this.service;
  }

  /** The jobs that were stored so far, oldest first, run or not: all of them, or those of one class or queue name. */
  enqueued<Job extends object>(jobType: QueueJobType<Job>): EnqueuedJob<Job>[];
  enqueued(queue?: string): EnqueuedJob[];
  enqueued(which?: QueueJobType | string): EnqueuedJob[] {
    const definition = typeof which === 'function' ? this.service.definitionOf(which) : undefined;
    return this.driver.jobs.history
      .filter(({ queue, name }) =>
        typeof which === 'function'
          ? queue === definition?.queue && name === definition.name
          : (which ?? queue) === queue,
      )
      .map((stored) => ({
        id: stored.id,
        queue: stored.queue,
        jobName: stored.name,
        job:
          typeof which === 'function'
            ? Object.setPrototypeOf(readPayload(stored), which.prototype)
            : readPayload(stored),
        priority: stored.priority,
        attempts: stored.maxAttempts,
        delayMs: stored.delayMs,
        runAt: stored.runAt === undefined ? undefined : new Date(stored.runAt),
      }));
  }

  /**
   * Returns the first stored job of a class or queue name whose payload has all the `expected` properties.
   * @throws AssertionError, listing what was enqueued, if there is none.
   */
  assertEnqueued<Job extends object>(which: QueueJobType<Job> | string, expected: Partial<Job> = {}): EnqueuedJob<Job> {
    const matches = ({ job }: EnqueuedJob): boolean =>
      Object.entries(expected).every(([key, value]) => isDeepStrictEqual(Object(job)[key], value));
    const found = this.enqueued(which as QueueJobType<Job>).find(matches);
    if (found) return found;
    const wanted = `${typeof which === 'string' ? which : which.name} with ${inspect(expected)}`;
    const listing = this.enqueued().map(({ jobName, job }) => `\n  ${jobName} ${inspect(job)}`);
    throw new AssertionError({ message: `No job ${wanted} was enqueued. Enqueued:${listing.join('') || ' nothing'}` });
  }

  /**
   * Runs workers until no job is left for them, follow-ups and retries included, skipping every delay. A job that
   * fails does not fail the call: look at the summary.
   * @throws AssertionError after `maxRounds` (default 10,000) rounds, should the jobs keep making more.
   */
  async runUntilIdle({ maxRounds = 10_000 }: { readonly maxRounds?: number } = {}): Promise<RunSummary> {
    const { driver, service } = this;
    const summary: { [Event in keyof RunSummary]: RunSummary[Event][number][] } = {
      completed: [],
      failed: [],
      dead: [],
    };
    const stopListening = [
      service.on('completed', (event) => summary.completed.push(event)),
      service.on('failed', (event) => summary.failed.push(event)),
      service.on('dead', (event) => summary.dead.push(event)),
    ];
    try {
      await service.startWorkers();
      driver.working = true;
      for (let round = 0; await this.runRound(); round++) {
        if (round >= maxRounds)
          throw new AssertionError({ message: `Jobs were still coming after ${maxRounds} rounds` });
      }
      return summary;
    } finally {
      driver.working = false;
      for (const stop of stopListening) stop();
    }
  }

  /** Ends the queue's timers. With fluo, closing the application does the same. */
  stop(): Promise<void> {
    return this.service.stop();
  }

  /** Waits for one change in the store, or moves the clock to the next delayed job. Gives false once there is neither. */
  private async runRound(): Promise<boolean> {
    const { driver } = this;
    // Events, and enqueues that a handler did not await, land within a turn.
    await nextTurn();
    const subscriptions = [...driver.subscriptions];
    const offered = (state: 'waiting' | 'delayed') =>
      subscriptions.flatMap((each) => driver.jobs.offeredTo(each, state));
    if (offered('waiting').length > 0 || driver.jobs.where(({ state }) => state === 'active').length > 0) {
      await new Promise<void>((resolve) => {
        driver.onChange = resolve;
        for (const subscription of subscriptions) subscription.onWork();
      });
      return true;
    }
    const [next] = offered('delayed').sort((one, other) => one.runAt - other.runAt);
    if (next) driver.jobs.advanceTo(next.runAt);
    return next !== undefined;
  }
}
