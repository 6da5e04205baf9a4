import type { ClaimedJob, JobSource, NewJob, Subscription } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import { LINE, type Statement } from '../connection/statement.js';
import { claimCall, FIRST_ID, type Lane, readClaim } from '../sql/claim-jobs.js';
import type { DatabaseClock } from './database-clock.js';

/** A timer that is further off than this is set again when it ends. */
const MAX_TIMER_MS = 60_000;

/** Selects a text expression. */
export type Send = (expression: Statement) => Promise<string>;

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
  /** While `handOver` wakes the worker, this takes the place of an ordinary claim. */
  private claimWithWrite: ((limit: number) => Promise<ClaimedJob[]>) | undefined;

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

  /**
   * If the worker is idle and nothing is due before `job`, sends the call that adds it and the worker's claim as one
   * statement, which saves the job a round trip and a commit. Otherwise it sends nothing. It resolves with the job's
   * announcement, unless the claim has made that needless.
   */
  handOver(job: NewJob, add: Statement, send: Send): Promise<string[]> | undefined {
    const { names, rateLimiter, onWork } = this.subscription;
    // A rate-limited claim can wait for a lock, which a write must not.
    if (rateLimiter || !names.includes(job.name) || this.nextDueInMs() <= 0) return undefined;
    const lane = { priority: job.priority, at: Math.floor(this.parts.clock.now()), id: FIRST_ID };
    let added: Promise<string[]> | undefined;
    this.claimWithWrite = (limit) => {
      let announcement = '';
      const claimed = this.claimFrom([lane], limit, async (claim) => {
        const reply = await send(sql`${add} || ${LINE} || ${claim}`);
        announcement = reply.slice(0, reply.indexOf(LINE));
        return reply.slice(announcement.length + 1);
      });
      added = claimed.then((jobs) => (jobs.some(({ id }) => id === job.id) ? [] : [announcement]));
      // The failure is the write's to report.
      return claimed.catch(() => []);
    };
    onWork();
    this.claimWithWrite = undefined;
    return added;
  }

  async claim(limit: number): Promise<ClaimedJob[]> {
    const { db, clock, surveyFailure } = this.parts;
    const handedOver = this.claimWithWrite && (await this.claimWithWrite(limit));
    if (handedOver?.length) return handedOver;
    while (!this.closed && this.nextDueInMs() <= 0) {
      const due = [...this.lanes.values()]
        .filter(({ at }) => at <= clock.now())
        .sort((one, other) => one.priority - other.priority);
      // They are taken out for the duration, so that what is offered meanwhile is not overwritten by the answer.
      for (const { priority } of due) this.lanes.delete(priority);
      const jobs = await this.claimFrom(due, limit, (claim) => db.text(sql`select ${claim} as value`));
      if (jobs.length > 0) return jobs;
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

  private async claimFrom(lanes: readonly Lane[], limit: number, send: Send): Promise<ClaimedJob[]> {
    const { db, clock, leaseMs } = this.parts;
    const askedAt = performance.now();
    try {
      const reply = await send(claimCall(db, this.subscription, lanes, limit, leaseMs));
      const claim = readClaim(reply, this.subscription.queue, lanes);
      clock.set(claim.now, askedAt);
      this.limitedUntil = claim.limitedUntil ?? 0;
      this.remember(claim.lanes);
      return claim.jobs;
    } catch (error) {
      this.remember(lanes);
      throw error;
    }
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
