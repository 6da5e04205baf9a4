import {
  type AddResult,
  type ClaimedJob,
  ConfigurationError,
  type DatabaseDriver,
  type DeadSelector,
  type DriverContext,
  type JobSource,
  type LeaseResult,
  type NewJob,
  type Outcome,
  type PageRequest,
  PROBE_TIMEOUT_MS,
  type QueueTransaction,
  type RetentionRule,
  type ScheduleDefinition,
  type StoredJob,
  type Subscription,
} from '@fluojs/queue/driver';
import { sql } from 'kysely';
import { LaneWatcher } from './claiming/lane-watcher.js';
import { Database } from './connection/database.js';
import type { Transport } from './connection/transport.js';
import { ensureSchema } from './schema/ensure-schema.js';
import { addJobs, addJobsInTransaction } from './sql/add-jobs.js';
import { addDeadJobs, pruneFinished, readDeadLetters, removeDead } from './sql/finished-jobs.js';
import { annotateJob, renewLeases, settleJobs } from './sql/leases.js';
import { cancelJob, pausedQueues, queueStats, setPaused } from './sql/queues.js';
import { getJob, listJobs } from './sql/read-jobs.js';
import { fireSchedule, syncSchedules } from './sql/schedules.js';

export const DEFAULT_SCHEMA = 'fluo_queue';

interface KyselyDriverOptions {
  readonly schema?: string | undefined;
  readonly migrate?: boolean | undefined;
  readonly listen?: boolean | undefined;
  readonly pollIntervalMs?: number | undefined;
  /** No transaction of the caller's can reach an embedded database. */
  readonly embedded?: boolean;
}

/** The driver for Postgres, whether it is a server or embedded: the same SQL over any transport. */
export class KyselyDriver implements DatabaseDriver {
  private readonly db: Database;
  private readonly lanes: LaneWatcher;

  constructor(
    transport: Transport,
    private readonly options: KyselyDriverOptions,
    private readonly context: DriverContext,
  ) {
    const { schema = DEFAULT_SCHEMA, listen = true, pollIntervalMs = 1000 } = options;
    this.db = new Database(transport, schema);
    this.lanes = new LaneWatcher(this.db, { listen, pollIntervalMs, leaseMs: context.leaseMs });
  }

  async open(): Promise<void> {
    await this.db.transport.open?.();
    await ensureSchema(this.db, this.options.migrate ?? true);
  }

  close(): Promise<void> {
    this.lanes.close();
    return this.db.close();
  }

  async probe(): ReturnType<DatabaseDriver['probe']> {
    // It deletes nothing, yet a standby, a missing table or a revoked grant refuses it as it would a real write.
    await this.db.text(sql`delete from ${this.db.schema}.jobs where false`, PROBE_TIMEOUT_MS);
    return {};
  }

  add(jobs: readonly NewJob[], timeoutMs: number): Promise<AddResult[]> {
    return addJobs(this.db, this.lanes, jobs, performance.now() + timeoutMs);
  }

  async addInTransaction(jobs: readonly NewJob[], transaction: QueueTransaction): Promise<string[]> {
    if (this.options.embedded) {
      throw new ConfigurationError(
        'enqueue: a transaction needs a Postgres server, and this queue uses embeddedDriver',
      );
    }
    return addJobsInTransaction(this.db, jobs, transaction);
  }

  addDead(jobs: readonly StoredJob[]): Promise<void> {
    return addDeadJobs(this.db, jobs);
  }

  subscribe(subscription: Subscription): JobSource {
    return this.lanes.subscribe(subscription);
  }

  renew(jobs: readonly ClaimedJob[]): Promise<LeaseResult[]> {
    return renewLeases(this.db, jobs, this.context.leaseMs);
  }

  annotate(job: ClaimedJob, note: Parameters<DatabaseDriver['annotate']>[1]): Promise<LeaseResult> {
    return annotateJob(this.db, job, note);
  }

  settle(outcomes: readonly Outcome[]): Promise<LeaseResult[]> {
    return settleJobs(this.db, this.lanes, outcomes);
  }

  getJob(queue: string, id: string): Promise<StoredJob | undefined> {
    return getJob(this.db, queue, id);
  }

  listJobs(queue: string, page: PageRequest): ReturnType<DatabaseDriver['listJobs']> {
    return listJobs(this.db, queue, page);
  }

  cancel(queue: string, id: string): Promise<boolean> {
    return cancelJob(this.db, queue, id);
  }

  async setPaused(queue: string, paused: boolean): Promise<void> {
    await setPaused(this.db, queue, paused);
    if (!paused) await this.lanes.surveyEverywhere();
  }

  pausedQueues(): Promise<string[]> {
    return pausedQueues(this.db);
  }

  async stats(): ReturnType<DatabaseDriver['stats']> {
    return { queues: await queueStats(this.db) };
  }

  async deadLetters(selector: DeadSelector, limit: number): ReturnType<DatabaseDriver['deadLetters']> {
    return { letters: await readDeadLetters(this.db, selector, limit), malformed: 0 };
  }

  replayDead(selector: DeadSelector): Promise<number> {
    return removeDead(this.db, selector, { afterStep: () => this.lanes.surveyEverywhere() });
  }

  discardDead(selector: DeadSelector): Promise<number> {
    return removeDead(this.db, selector, undefined);
  }

  prune(rules: readonly RetentionRule[]): Promise<boolean> {
    return pruneFinished(this.db, rules);
  }

  syncSchedules(declared: readonly ScheduleDefinition[]): ReturnType<DatabaseDriver['syncSchedules']> {
    return syncSchedules(this.db, declared);
  }

  fireSchedule(tick: number, job: NewJob): Promise<void> {
    return fireSchedule(this.db, this.lanes, tick, job);
  }
}
