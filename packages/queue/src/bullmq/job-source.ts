import type { JobSource, Subscription } from '../driver/contract.js';
import { type ClaimedJob, type NewJob, released } from '../driver/records.js';
import { repeat } from '../driver/timing.js';
import { fetchJobs } from './fetching.js';
import type { HeldJob } from './job-layout.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';
import { settleJobs } from './settling.js';
import { WakeUps } from './wake-ups.js';

/** A job with no handler here comes back after at least this long, by when every idle process knows of it. */
const FOREIGN_DELAY_MS = 1000;

/** Such jobs come back at least this far apart, so that a backlog of them cannot keep the process busy. */
const FOREIGN_SPACING_MS = 1;

/** When they come due, other processes get this much of a head start. */
const FOREIGN_HEAD_START_MS = 50;

/** Claims the jobs of one queue, wakes its idle worker, and recovers the jobs of workers that have died. */
export class BullMqJobSource implements JobSource {
  private readonly names: ReadonlySet<string>;
  private readonly wakeUps: WakeUps;
  private lastForeignDueAt = 0;

  constructor(
    private readonly store: RedisStore,
    private readonly subscription: Subscription,
    private readonly onClose: () => void,
  ) {
    this.names = new Set(subscription.names);
    const blocking = store.newConnection();
    this.wakeUps = new WakeUps(
      blocking,
      () => subscription.onWork(),
      (dueAt) => (dueAt <= this.lastForeignDueAt + FOREIGN_HEAD_START_MS ? dueAt + FOREIGN_HEAD_START_MS : dueAt),
    );
    void repeat(() => store.call((session) => this.recoverStalled(session)), store.stallCheckMs, blocking.closed);
  }

  claim(limit: number): Promise<ClaimedJob[]> {
    return this.store.call(async (session) => {
      const { queue, rateLimiter } = this.subscription;
      const backend = session.queue(queue, rateLimiter);
      const { jobs, limitedForMs, nextDueAt } = await fetchJobs(backend, queue, limit);
      const own = jobs.filter((job) => this.names.has(job.name));
      if (own.length < jobs.length) await this.giveBack(jobs.filter((job) => !this.names.has(job.name)));
      if (own.length > 0) return own;

      if (limitedForMs > 0) this.wakeUps.wakeAt(Date.now() + limitedForMs);
      else this.wakeUps.watch(backend.toKey('marker'));
      if (nextDueAt > 0) this.wakeUps.wakeAt(nextDueAt);
      return own;
    });
  }

  /** This process has just sent jobs. A fetch that follows them at once saves an idle worker a round trip. */
  expect(jobs: readonly NewJob[]): void {
    const isDueHere = (job: NewJob): boolean =>
      job.queue === this.subscription.queue && !job.delayMs && !job.runAt && this.names.has(job.name);
    if (this.wakeUps.watching && jobs.some(isDueHere)) this.subscription.onWork();
  }

  close(): void {
    this.wakeUps.close();
    this.onClose();
  }

  private recoverStalled(session: Session): Promise<unknown> {
    const { queue } = this.subscription;
    return Promise.all([session.register(queue), session.queue(queue).moveStalledJobsToWait()]);
  }

  /** BullMQ cannot fetch by name. An id with no name has lost its hash, to eviction or by hand, and is dropped. */
  private giveBack(jobs: readonly HeldJob[]): Promise<unknown> {
    const now = Date.now();
    return settleJobs(
      this.store,
      jobs.map((job) => {
        if (job.name === '') return { job, kind: 'completed', keep: false };
        this.lastForeignDueAt = Math.max(this.lastForeignDueAt + FOREIGN_SPACING_MS, now + FOREIGN_DELAY_MS);
        return released(job, this.lastForeignDueAt - now);
      }),
    );
  }
}
