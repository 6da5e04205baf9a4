import { randomBytes } from 'node:crypto';
import { groupBy, type JobSource, type NewJob, pause, type Subscription } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import type { Statement } from '../connection/statement.js';
import { FIRST_ID, surveyLanes } from '../sql/claim-jobs.js';
import { DatabaseClock } from './database-clock.js';
import { LaneSource, type Send } from './lane-source.js';

/** The announcement for a change that may touch any lane. */
const SURVEY_NOW = 'survey';
const SURVEY_RETRY_MS = 1000;

interface WatcherOptions {
  readonly leaseMs: number;
  readonly pollIntervalMs: number;
  readonly listen: boolean;
}

/**
 * Tells every source in the process where its work lies: from one survey per poll interval, which alone is enough, and
 * from announcements, which make it prompt. It starts with the first subscription, so a producer pays for neither.
 */
export class LaneWatcher {
  /** Marks this process's announcements, which it has already heeded by the time their echo arrives. */
  readonly sender = randomBytes(6).toString('hex');
  private readonly sources = new Map<string, Set<LaneSource>>();
  private readonly clock = new DatabaseClock();
  private readonly closing = new AbortController();
  private nextSurvey: AbortController | undefined;
  /** Set while a survey that was called for is outstanding. It may find jobs that come before the announced ones. */
  private postponed: string[] | undefined;
  private surveyFailure: unknown;

  constructor(
    private readonly db: Database,
    private readonly options: WatcherOptions,
  ) {}

  subscribe(subscription: Subscription): JobSource {
    const siblings = this.sources.get(subscription.queue) ?? new Set();
    const source: LaneSource = new LaneSource(subscription, {
      db: this.db,
      clock: this.clock,
      leaseMs: this.options.leaseMs,
      surveyFailure: () => this.surveyFailure,
      onClose: () => siblings.delete(source),
    });
    this.sources.set(subscription.queue, siblings.add(source));
    this.callForSurvey();
    if (!this.nextSurvey) void this.watch();
    return source;
  }

  /** Each announcement reads `sender:queue:priority:due time:time of sending`, and may go on. */
  heed(announcements: readonly string[]): void {
    if (this.sources.size === 0) return;
    for (const announcement of announcements) {
      if (this.postponed?.push(announcement)) continue;
      const [, queue = '', priority, at, sentAt] = announcement.split(':');
      const lane = { priority: Number(priority), at: Number(at), id: FIRST_ID };
      // Anyone may notify on the channel, so a message need not be one of ours.
      if (!Number.isInteger(lane.priority + lane.at + Number(sentAt))) continue;
      this.clock.passed(Number(sentAt));
      for (const source of this.sources.get(queue) ?? []) source.offer([lane]);
    }
  }

  /** Adds a job straight into the hands of an idle worker in this process, if there is one. See `LaneSource`. */
  handOver(job: NewJob, add: Statement, send: Send): Promise<void> | undefined {
    if (this.postponed || this.surveyFailure || job.delayMs || job.runAt) return undefined;
    for (const source of this.sources.get(job.queue) ?? []) {
      const added = source.handOver(job, add, send);
      if (added) return added.then((announcements) => this.heed(announcements));
    }
    return undefined;
  }

  /** Has every process look again, after a resume or a replay. If that fails, their next poll does the same. */
  async surveyEverywhere(): Promise<void> {
    if (this.nextSurvey) this.callForSurvey();
    await this.db.text(sql`select pg_notify(${this.db.schemaName}, ${SURVEY_NOW})`).catch(() => undefined);
  }

  close(): void {
    this.closing.abort();
    this.nextSurvey?.abort();
    for (const source of this.allSources()) source.close();
  }

  private allSources(): LaneSource[] {
    return [...this.sources.values()].flatMap((siblings) => [...siblings]);
  }

  private callForSurvey(): void {
    this.postponed ??= [];
    this.nextSurvey?.abort();
  }

  private async watch(): Promise<void> {
    const { db, options, closing } = this;
    const surveyNow = (): void => this.callForSurvey();
    const onMessage = (payload: string): void => {
      if (payload === SURVEY_NOW) surveyNow();
      else if (!payload.startsWith(this.sender)) this.heed([payload]);
    };
    if (options.listen) db.transport.listen?.(db.schemaName, { onMessage, onListening: surveyNow }, closing.signal);
    // Surveys also find expired leases, which must be claimable again within a quarter of a lease.
    const intervalMs = Math.min(options.pollIntervalMs, options.leaseMs / 5);
    while (!closing.signal.aborted) {
      this.nextSurvey = new AbortController();
      await this.survey();
      const { postponed } = this;
      if (postponed && !this.nextSurvey.signal.aborted) {
        this.postponed = undefined;
        this.heed(postponed);
      }
      await pause(this.surveyFailure ? Math.min(intervalMs, SURVEY_RETRY_MS) : intervalMs, this.nextSurvey.signal);
    }
  }

  private async survey(): Promise<void> {
    const sources = this.allSources();
    if (sources.length === 0) return;
    const askedAt = performance.now();
    try {
      const { now, lanes } = await surveyLanes(
        this.db,
        sources.map(({ subscription }) => subscription),
      );
      this.surveyFailure = undefined;
      this.clock.set(now, askedAt);
      for (const [index, found] of groupBy(lanes, ({ subscription }) => subscription)) sources[index]?.offer(found);
    } catch (error) {
      const isNews = !this.surveyFailure;
      this.surveyFailure = error;
      // Their next claim reports the failure, so that the engine knows the queue is not merely empty.
      if (isNews) for (const { subscription } of this.allSources()) subscription.onWork();
    }
  }
}
