import type { QueueRateLimiterOptions, QueueTransaction } from '../jobs/job-options.js';
import type { QueueLogger } from '../jobs/logger.js';
import type {
  ClaimedJob,
  DeadLetter,
  JobState,
  NewJob,
  Outcome,
  QueueStats,
  RetentionRule,
  ScheduleDefinition,
  StoredJob,
  StoredSchedule,
} from './records.js';
import type { StoreError } from './store-error.js';

/** The deadline of a store call that is given none of its own. */
export const STORE_CALL_TIMEOUT_MS = 5000;

/** The deadline of `probe`. */
export const PROBE_TIMEOUT_MS = 2000;

/** A batch ends once its payloads pass this size. It always has room for one job. */
export const MAX_BATCH_BYTES = 4 * 1024 * 1024;

/** A page of jobs ends once its payloads pass this size. */
export const MAX_PAGE_BYTES = 4 * MAX_BATCH_BYTES;

/** What the engine tells a driver when it creates it. */
export interface DriverContext {
  readonly logger: QueueLogger;
  /** How long a claim lasts unless it is renewed. An abandoned job must be claimable within 1.25 times this. */
  readonly leaseMs: number;
  /** How many dead-letter records a store that keeps them apart from jobs holds per job name. May be infinite. */
  readonly deadLetterMaxEntries: number;
}

/** One process's interest in one queue. */
export interface Subscription {
  readonly queue: string;
  /** Jobs with other names are left for other processes, uncounted and without a busy loop. */
  readonly names: readonly string[];
  /** Limits claims across all processes. */
  readonly rateLimiter?: QueueRateLimiterOptions | undefined;
  /** The claims only carry jobs from the database to Redis, so one that runs out is not a crash. */
  readonly forwarding?: boolean;
  /**
   * After a claim came back empty, the driver calls this once another might not. A needless call is harmless. An idle
   * worker claims before it returns, so a driver can send that claim along with the write that prompted it.
   */
  onWork(): void;
}

/** Hands out the jobs of one subscription. */
export interface JobSource {
  /**
   * Leases up to `limit` due jobs, by priority and then in the order they became due. It never waits for work, and
   * gives nothing while the queue is paused. Calls on one source do not overlap.
   */
  claim(limit: number): Promise<ClaimedJob[]>;
  /** Ends the wake-ups. Jobs already claimed can still be renewed and settled. */
  close(): void;
}

/** The id under which the job is stored (another job's, if a unique key matched), or why it is not. */
export type AddResult = string | StoreError;

/** `lost`: the lease is no longer the caller's, and nothing changed. `failed`: no answer; the engine asks again. */
export type LeaseResult = 'done' | 'lost' | 'failed';

/** A read from a driver over several stores sets `partial` when one of them did not answer. */
export interface MaybePartial {
  readonly partial?: true;
}

/** Which dead jobs a call is about. */
export interface DeadSelector {
  readonly name: string;
  /** Default: every queue. */
  readonly queue?: string | undefined;
  /** Default: all that were dead when the call began. */
  readonly ids?: readonly string[] | undefined;
}

/** Which page of a queue's jobs to read. `cursor` comes from the page before. */
export interface PageRequest {
  readonly state: JobState;
  readonly limit: number;
  readonly cursor?: string | undefined;
}

/**
 * Stores jobs; every decision about them is the engine's. Each call ends within a deadline even if the network goes
 * silent, and fails with a `StoreError`. A driver reconnects by itself, and leaves the logging of outages to the engine.
 */
export interface QueueDriver {
  /**
   * Whether overlapping `add` calls take effect in the order they were made. If so, the engine spreads concurrent
   * enqueues over several calls, so that it prepares one while the store works on another. Default: `false`.
   */
  readonly addsInOrder?: boolean;

  /** Connects and prepares the store. After a `StoreError` it may be called again; any other error fails the boot. */
  open(): Promise<void>;
  /** Releases every socket and timer at once, even with the store down or calls in flight. It never rejects. */
  close(): Promise<void>;
  /** Resolves if the store can take jobs now. `hazard` says why it might not keep them, such as an eviction policy. */
  probe(): Promise<{ readonly hazard?: string }>;

  /**
   * Stores jobs in order, and answers for each; it never rejects. An id that is already stored is left as it is.
   * A job that is not reported as stored or `unanswered` must never turn up later.
   */
  add(jobs: readonly NewJob[], timeoutMs: number): Promise<AddResult[]>;
  /** Starts watching a queue. It does not fail, whatever the state of the store. */
  subscribe(subscription: Subscription): JobSource;
  /** Extends each lease by `leaseMs` from now. It never rejects. */
  renew(jobs: readonly ClaimedJob[]): Promise<LeaseResult[]>;
  /** Records progress (JSON) or the final-run mark on a job that the caller still holds. It never rejects. */
  annotate(job: ClaimedJob, note: { readonly progress?: string; readonly finalRun?: true }): Promise<LeaseResult>;
  /** Ends claims, and clears their final-run marks. It never rejects. */
  settle(outcomes: readonly Outcome[]): Promise<LeaseResult[]>;

  /** Finds a job in any state. `id` may be any text that a user typed. */
  getJob(queue: string, id: string): Promise<StoredJob | undefined>;
  /** Waiting jobs come in claim order and finished ones newest first. Only the last page has no cursor. */
  listJobs(
    queue: string,
    page: PageRequest,
  ): Promise<{ jobs: StoredJob[]; cursor?: string | undefined } & MaybePartial>;
  /** Deletes an unfinished job and frees its key. If it is running, its holder finds the lease lost. */
  cancel(queue: string, id: string): Promise<boolean>;
  /** Stops or resumes claims from a queue in every process. The queue need not exist yet. */
  setPaused(queue: string, paused: boolean): Promise<void>;
  /** Covers every queue that holds a job, is paused, or has been subscribed to. */
  stats(): Promise<{ queues: QueueStats[] } & MaybePartial>;

  /** The newest `limit` records, newest first, one per dead job. `malformed` counts unreadable ones among them. */
  deadLetters(
    selector: Omit<DeadSelector, 'ids'>,
    limit: number,
  ): Promise<{ letters: DeadLetter[]; malformed: number } & MaybePartial>;
  /** Makes dead jobs due now, with no attempts, crashes, key or dead letter, in bounded steps. Returns how many. */
  replayDead(selector: DeadSelector): Promise<number>;
  /** Deletes dead jobs and their dead letters, in bounded steps. Returns how many. */
  discardDead(selector: DeadSelector): Promise<number>;
  /** Deletes a bounded number of expired jobs, with their dead letters. Returns whether more may remain. */
  prune(rules: readonly RetentionRule[]): Promise<boolean>;

  /** Records that this process declares `declared`, which may be empty. Returns every schedule and the store's time. */
  syncSchedules(declared: readonly ScheduleDefinition[]): Promise<{ schedules: StoredSchedule[]; now: number }>;
  /**
   * Adds `job` and makes `tick` the last tick of the schedule with the job's queue and name, unless that tick or a
   * later one has been fired. It resolves only once the tick is known to be fired, by this process or another.
   */
  fireSchedule(tick: number, job: NewJob): Promise<void>;
}

/** A driver that can also be the waiting room for Redis. */
export interface DatabaseDriver extends QueueDriver {
  /** Adds jobs inside the caller's transaction. It rejects with the database's own error, or a `ConfigurationError`. */
  addInTransaction(jobs: readonly NewJob[], transaction: QueueTransaction): Promise<string[]>;
  /** Stores jobs that died in another store. An id that is already dead here is left as it is. */
  addDead(jobs: readonly StoredJob[]): Promise<void>;
  /** The names of the paused queues, which hold for Redis too. */
  pausedQueues(): Promise<string[]>;
}

/** The value of the `database` option. It holds no connection, so it can be used for any number of queues. */
export interface DatabaseStore {
  /** Equal for two stores that hold the same jobs. It contains no password. */
  readonly location: string;
  /** Makes a driver that has not connected yet. */
  createDriver(context: DriverContext): DatabaseDriver;
}
