import { type DriverContext, type JobSource, STORE_CALL_TIMEOUT_MS, type Subscription } from '../../driver/contract.js';
import { type ClaimedJob, type Outcome, released } from '../../driver/records.js';
import { pause, retryDelayMs } from '../../driver/timing.js';
import type { StorePair } from './store-pair.js';

const BATCH_SIZE = 500;
/** How long a job that Redis rejects for what it is stays out of the way of the others. */
const REJECTED_DELAY_MS = 30_000;

/** Errs on the long side: the monotonic clock stops while a machine is suspended, and the wall clock can be set back. */
function startStopwatch(): () => number {
  const [monotonic, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - monotonic, Date.now() - wall);
}

/**
 * Carries one queue's due jobs from the database to Redis. It claims them as a worker would, and deletes each row only
 * once Redis has the job. If it dies in between, the job is carried again and Redis ignores the repeated id.
 */
export class Forwarder {
  /** Resolves when no claimed job is in its hands. */
  idle: Promise<void> = Promise.resolve();
  private readonly source: JobSource;
  private readonly stopping = new AbortController();
  private mayHaveWork = false;
  private busy = false;

  constructor(
    { queue, names }: Subscription,
    private readonly pair: StorePair,
    private readonly context: DriverContext,
    private readonly closed: AbortSignal,
  ) {
    this.source = pair.database.driver.subscribe({ queue, names, forwarding: true, onWork: () => this.wake() });
    this.wake();
  }

  stop(): void {
    this.stopping.abort();
    this.source.close();
  }

  private wake(): void {
    this.mayHaveWork = true;
    if (this.busy) return;
    this.busy = true;
    this.idle = this.drain();
  }

  private async drain(): Promise<void> {
    const { signal } = this.stopping;
    for (let failures = 0; this.mayHaveWork && !signal.aborted; ) {
      this.mayHaveWork = false;
      const carried = !this.pair.redis.failure && (await this.carryBatch().catch(() => false));
      failures = carried ? 0 : failures + 1;
      if (carried) continue;
      this.mayHaveWork = true;
      await pause(retryDelayMs(failures), signal);
    }
    this.busy = false;
  }

  /** Resolves with whether both stores did their part. */
  private async carryBatch(): Promise<boolean> {
    const heldMs = startStopwatch();
    const jobs = await this.source.claim(BATCH_SIZE);
    if (jobs.length === 0) return true;
    this.mayHaveWork = true;
    const results = await this.pair.redis.driver.add(jobs, STORE_CALL_TIMEOUT_MS);
    const outcomes = results.map((result, index): Outcome => {
      const job = jobs[index] as ClaimedJob;
      if (typeof result === 'string') return { kind: 'completed', job, keep: false };
      if (result.fault !== 'rejected') return released(job);
      this.context.logger.error(`Job ${job.id} stays in the database, because Redis rejects it: ${result.message}`);
      return released(job, REJECTED_DELAY_MS);
    });
    await this.settle(outcomes, heldMs);
    return outcomes.every((outcome) => outcome.kind === 'completed');
  }

  private async settle(outcomes: readonly Outcome[], heldMs: () => number): Promise<void> {
    const { redis, database } = this.pair;
    let results = await database.driver.settle(outcomes);
    // A row that is gone well within its lease was cancelled on the way, so its copy must go too.
    if (heldMs() < this.context.leaseMs / 2) {
      const cancelled = outcomes.filter((_, index) => results[index] === 'lost');
      await Promise.allSettled(cancelled.map(({ job }) => redis.driver.cancel(job.queue, job.id)));
    }
    let unsettled = outcomes;
    for (let failures = 1; results.includes('failed') && !this.closed.aborted; failures++) {
      unsettled = unsettled.filter((_, index) => results[index] === 'failed');
      await pause(retryDelayMs(failures), this.closed);
      results = await database.driver.settle(unsettled);
    }
  }
}
