import type { ClaimedJob, JobSource, Subscription } from '@fluojs/queue/driver';
import type { Database } from '../connection/database.js';
import { claimJobs, type Lane } from '../sql/claim-jobs.js';
import type { DatabaseClock } from './database-clock.js';

/** A timer that is further off than this is set again when it ends. */
const MAX_TIMER_MS = 60_000;

interface SourceParts {
  readonly db: Database;
  readonly clock: DatabaseClock;
  readonly leaseMs: number;
  /** Why the last survey failed, if it did. */
  surveyFailure(): unknown;
  onClose(): void;
}

/**
 * Claims one queue's jobs. It remembers where each priority's claimable jobs begin, so a claim never steps over the
 * remains of finished jobs, however long vacuum is held back, and an idle queue costs no query.
 *
 * A remembered place can only be too late for a job that committed late, came back or lost its lease. Announcements
 * move it back at once, and each survey catches whatever they missed.
 */
export class LaneSource implements JobSource {
  private readonly lanes = new Map<number, Lane>();
  private limitedUntil = 0;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    readonly subscription: Subscription,
    private readonly parts: SourceParts,
  ) {}

  /** Notes that claimable jobs begin no later than this. */
  offer(lanes: readonly Lane[]): void {
    this.remember(lanes);
    if (this.nextDueInMs() <= 0) this.subscription.onWork();
    else this.setTimer();
  }

  async claim(limit: number): Promise<ClaimedJob[]> {
    const { db, clock, leaseMs, surveyFailure } = this.parts;
    while (this.nextDueInMs() <= 0) {
      const due = [...this.lanes.values()]
        .filter(({ at }) => at <= clock.now())
        .sort((one, other) => one.priority - other.priority);
      // They are taken out for the duration, so that what is offered meanwhile is not overwritten by the answer.
      for (const { priority } of due) this.lanes.delete(priority);
      const claim = await claimJobs(db, this.subscription, due, limit, leaseMs).catch((error: unknown) => {
        this.remember(due);
        throw error;
      });
      clock.set(claim.now);
      this.limitedUntil = claim.limitedUntil ?? 0;
      this.remember(claim.lanes);
      if (claim.jobs.length > 0 || this.closed) return claim.jobs;
    }
    // Without surveys, having no lanes does not mean having no jobs.
    const failure = surveyFailure();
    if (failure) throw failure;
    this.setTimer();
    return [];
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    this.parts.onClose();
  }

  private remember(lanes: readonly Lane[]): void {
    for (const lane of lanes) {
      const known = this.lanes.get(lane.priority);
      if (!known || lane.at < known.at || (lane.at === known.at && lane.id < known.id))
        this.lanes.set(lane.priority, lane);
    }
  }

  private nextDueInMs(): number {
    let earliest = Number.POSITIVE_INFINITY;
    for (const { at } of this.lanes.values()) earliest = Math.min(earliest, at);
    return (Math.max(earliest, this.limitedUntil) - this.parts.clock.now()) / 1000;
  }

  private setTimer(): void {
    clearTimeout(this.timer);
    if (this.closed || this.lanes.size === 0) return;
    this.timer = setTimeout(() => this.offer([]), Math.min(Math.ceil(this.nextDueInMs()), MAX_TIMER_MS));
  }
}
