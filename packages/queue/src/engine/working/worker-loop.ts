import { AsyncResource } from 'node:async_hooks';
import type { JobSource } from '../../driver/contract.js';
import type { ClaimedJob } from '../../driver/records.js';
import { pause, retryDelayMs, withDeadline } from '../../driver/timing.js';
import { messageOf } from '../../jobs/errors.js';
import { Activity } from '../activity.js';
import type { Handler, QueuePlan } from '../work-plan.js';
import { JobRun, type RunEnvironment } from './job-run.js';
import { LookAhead, STALE_AFTER_MS } from './look-ahead.js';
import { Slots } from './slots.js';

const MAX_CLAIM = 1000;
/** Instant handlers chain on microtasks. After this long the loop lets sockets and timers have a turn. */
const SLICE_MS = 2;
/** After this long with nothing to do, the next jobs may be of another kind. */
const PACE_MEMORY_MS = 50;
/** Claims that keep failing for this long make the queue unhealthy, even if the store answers its probes. */
const STUCK_AFTER_MS = 3000;
/** How long claiming waits for given-back jobs to regain their place, should their store be down. */
const GIVE_BACK_WAIT_MS = 1000;

/**
 * Works one queue. A job is *claimed* from the source, *held* in the look-ahead, *run* in one of `concurrency` slots,
 * and handed to the settler. Every event (a wake-up, an answered claim, a finished run) calls `advance`, which fills
 * free slots and then claims if there is room. One claim is under way at a time, alongside the runs.
 *
 * Held jobs that have waited too long are all given back, along with any claim under way, and nothing more is claimed
 * until they are back in line; so look-ahead never changes the order in which jobs start.
 */
export class WorkerLoop {
  readonly runs = new Slots<JobRun>();
  readonly running = new Activity();
  /** A claim, or a give-back that the next claim must wait for. */
  readonly storeCalls = new Activity();
  private readonly source: JobSource;
  private readonly held: LookAhead;
  private mayHaveWork = true;
  private advancing = false;
  private giveBacks = 0;
  private lastRunEndedAt = 0;
  private sliceStartedAt: number | undefined;
  private staleTimer: NodeJS.Timeout | undefined;
  private failure: { readonly since: number; readonly count: number; readonly message: string } | undefined;
  private retryWait: AbortController | undefined;

  constructor(
    readonly plan: QueuePlan,
    private readonly environment: RunEnvironment,
  ) {
    const { queue, handlers, concurrency, rateLimiter } = plan;
    // A held job would have used its place in the rate window before it starts.
    this.held = new LookAhead(concurrency, rateLimiter === undefined);
    // A local enqueue wakes the loop. Unbound, handlers would inherit that caller's async context, such as its request.
    const onWork = AsyncResource.bind(() => {
      this.mayHaveWork = true;
      this.retryWait?.abort();
      this.advance();
    });
    this.source = environment.driver.subscribe({ queue, names: [...handlers.keys()], rateLimiter, onWork });
  }

  /** Why no job can be claimed, if that has been so for a while. */
  get stuck(): string | undefined {
    const { failure } = this;
    if (!failure || performance.now() - failure.since < STUCK_AFTER_MS) return undefined;
    return `Queue '${this.plan.queue}' cannot claim jobs: ${failure.message}`;
  }

  /** Call it once `shuttingDown` has aborted. Running jobs go on. */
  stopClaiming(): void {
    this.source.close();
    this.retryWait?.abort();
    clearTimeout(this.staleTimer);
    this.giveBack(this.held.takeAll());
  }

  advance(): void {
    if (this.advancing || this.environment.shuttingDown.aborted) return;
    this.advancing = true;
    this.fillSlots();
    this.advancing = false;
    this.claimIfRoom();
  }

  private fillSlots(): void {
    const { held, runs, plan, environment } = this;
    while (held.size > 0 && runs.size < plan.concurrency && !environment.shuttingDown.aborted) {
      const now = performance.now();
      if (this.sliceStartedAt === undefined) this.beginSlice(now);
      else if (now - this.sliceStartedAt > SLICE_MS || this.giveBackIfStale(now)) return;
      const job = held.take() as ClaimedJob;
      const handler = plan.handlers.get(job.name) as Handler;
      const run = runs.fill(
        (slot) => new JobRun(job, now, handler, environment, (ended) => this.onRunEnd(ended, slot)),
      );
      this.running.begin();
      run.start();
    }
  }

  private beginSlice(startedAt: number): void {
    this.sliceStartedAt = startedAt;
    setImmediate(() => {
      this.sliceStartedAt = undefined;
      this.watchHeldJobs();
      this.advance();
    });
  }

  private onRunEnd(run: JobRun, slot: number): void {
    this.lastRunEndedAt = performance.now();
    this.held.recordRun(run.job, this.lastRunEndedAt - run.startedAt);
    this.runs.vacate(slot);
    this.running.end();
    this.advance();
  }

  private claimIfRoom(): void {
    if (!this.mayHaveWork || this.storeCalls.count > 0 || this.environment.shuttingDown.aborted) return;
    const { held, runs } = this;
    if (runs.size + held.size === 0 && performance.now() - this.lastRunEndedAt > PACE_MEMORY_MS) held.forgetPace();
    const { capacity } = held;
    const room = this.plan.concurrency + capacity - runs.size - held.size;
    // Topping up by halves keeps claims large.
    if (room > 0 && room >= capacity / 2) void this.duringStoreCall(() => this.claim(Math.min(room, MAX_CLAIM)));
  }

  private async duringStoreCall(call: () => Promise<void>): Promise<void> {
    this.storeCalls.begin();
    await call();
    this.storeCalls.end();
    this.advance();
  }

  private async claim(limit: number): Promise<void> {
    const { giveBacks } = this;
    const { settler, shuttingDown } = this.environment;
    const roomForOutcomes = settler.room();
    if (roomForOutcomes) await roomForOutcomes;
    if (shuttingDown.aborted) return;
    this.mayHaveWork = false;
    let jobs: ClaimedJob[];
    try {
      jobs = await this.source.claim(limit);
    } catch (error) {
      return this.waitToRetry(error);
    }
    this.failure = undefined;
    if (jobs.length === 0) return;
    this.mayHaveWork = true;
    if (shuttingDown.aborted || giveBacks !== this.giveBacks) this.giveBack(jobs);
    else this.accept(jobs, jobs.length === limit);
  }

  private accept(jobs: ClaimedJob[], backlogged: boolean): void {
    const { held } = this;
    // Holding a job that has crashed before would add a crash to its count that is not its own.
    if (jobs.some((job) => job.crashes > 0)) {
      held.forgetPace();
      this.giveBack(jobs.splice(Math.max(this.plan.concurrency - this.runs.size - held.size, 0)));
    }
    held.hold(jobs, performance.now());
    // Starting with a spent slice puts the next claim on the wire first, so the store works while the handlers do.
    if (backlogged && held.capacity > 0 && this.sliceStartedAt === undefined) this.beginSlice(Number.NEGATIVE_INFINITY);
    this.watchHeldJobs();
  }

  private async waitToRetry(error: unknown): Promise<void> {
    const { since = performance.now(), count = 0 } = this.failure ?? {};
    this.failure = { since, count: count + 1, message: messageOf(error) };
    this.mayHaveWork = true;
    if (this.environment.shuttingDown.aborted) return;
    this.retryWait = new AbortController();
    // A wake-up cuts the wait short, since it may mean that another store is live; but not to nothing.
    await Promise.all([pause(retryDelayMs(count + 1), this.retryWait.signal), pause(retryDelayMs(1))]);
    this.retryWait = undefined;
  }

  private watchHeldJobs(): void {
    const now = performance.now();
    const { heldSince } = this.held;
    const allWillStart = this.held.size <= this.plan.concurrency - this.runs.size;
    if (heldSince === undefined || allWillStart || this.giveBackIfStale(now) || this.staleTimer) return;
    this.staleTimer = setTimeout(
      () => {
        this.staleTimer = undefined;
        this.watchHeldJobs();
      },
      heldSince + STALE_AFTER_MS - now,
    );
  }

  private giveBackIfStale(now: number): boolean {
    if (now - (this.held.heldSince ?? now) < STALE_AFTER_MS) return false;
    this.held.forgetPace();
    this.giveBack(this.held.takeAll());
    return true;
  }

  private giveBack(jobs: readonly ClaimedJob[]): void {
    if (jobs.length === 0) return;
    this.giveBacks++;
    const { settler } = this.environment;
    void this.duringStoreCall(() => withDeadline(settler.release(jobs), GIVE_BACK_WAIT_MS, () => undefined));
  }
}
