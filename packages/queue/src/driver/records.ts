import type { Backoff } from '../jobs/backoff.js';
import type { JobFailure } from '../jobs/failure.js';

/** Where a job is in its life. */
export type JobState = 'waiting' | 'delayed' | 'active' | 'completed' | 'dead';

/** What a job carries from store to store. All times in the contract are milliseconds since the epoch. */
export interface JobData {
  readonly id: string;
  readonly queue: string;
  readonly name: string;
  /** JSON text without line breaks or tabs, as `JSON.stringify` writes it. */
  readonly payload: string;
  /** The engine's own JSON text about the job: where its dates are, and its trace. Hand it back unread. */
  readonly notes?: string | undefined;
  /** From -100 to 100, lower first. */
  readonly priority: number;
  readonly maxAttempts: number;
  /** Attempts that have ended. A crash or a release is not one. */
  readonly attemptsMade: number;
  readonly backoff?: Backoff | undefined;
  /** While this job is unfinished, adding another with the same key to its queue yields this job's id. */
  readonly uniqueKey?: string | undefined;
}

/** A job to be stored. It is due at once unless it has `delayMs` or a future `runAt`. */
export interface NewJob extends JobData {
  /** Whole milliseconds from now, by the store's clock. */
  readonly delayMs?: number | undefined;
  readonly runAt?: number | undefined;
  /** Comes with `delayMs`. This job replaces one with the same key that is not yet due. Apart from unique keys. */
  readonly debounceKey?: string | undefined;
}

/** A job under lease. The engine hands this very object back to `renew`, `annotate` and `settle`. */
export interface ClaimedJob extends JobData {
  /** Tells this claim from every other claim of the same job. */
  readonly lease: string;
  /** How many leases on the job have run out since it was added or replayed. */
  readonly crashes: number;
  /** The job was marked with `finalRun` and has not been settled since. */
  readonly finalRunCrashed: boolean;
}

/** How a claim ends. */
export type Outcome = { readonly job: ClaimedJob } & (
  | /** Delete the job; or, with `keep`, store it as completed with one more attempt made and `result` (JSON). */
  { readonly kind: 'completed'; readonly keep: boolean; readonly result?: string | undefined }
  /** Count an attempt and run again after the delay. */
  | { readonly kind: 'retry'; readonly delayMs: number; readonly failure: JobFailure }
  /** Keep the job as dead, with exactly one dead letter, and free its key. */
  | { readonly kind: 'dead'; readonly attemptsMade: number; readonly failure: JobFailure }
  /** Give the job back uncounted and wake idle workers. With no delay it keeps its place in line. */
  | { readonly kind: 'released'; readonly delayMs: number }
);

export const released = (job: ClaimedJob, delayMs = 0): Outcome => ({ kind: 'released', job, delayMs });

/** A job as a reader sees it. */
export interface StoredJob extends JobData {
  readonly state: JobState;
  readonly createdAt: number;
  /** When the job is, or last became, due. */
  readonly runAt: number;
  readonly finishedAt?: number | undefined;
  /** JSON text. */
  readonly progress?: string | undefined;
  /** JSON text. */
  readonly result?: string | undefined;
  /** The most recent failure. */
  readonly failure?: JobFailure | undefined;
}

/** The record of one terminal failure. */
export interface DeadLetter extends Pick<JobData, 'id' | 'queue' | 'name' | 'payload' | 'notes' | 'attemptsMade'> {
  readonly failure: JobFailure;
  readonly failedAt: number;
}

/** The figures of one queue. */
export interface QueueStats {
  readonly queue: string;
  /** A delayed job that has come due counts as waiting. */
  readonly counts: Readonly<Record<JobState, number>>;
  /** How long the job that is next in line has been due; 0 if none is. */
  readonly oldestWaitMs: number;
  readonly paused: boolean;
  /** Every job name that has dead jobs in this queue, and possibly some that no longer do. */
  readonly deadJobNames: readonly string[];
}

/** A schedule, identified by its queue and job name. */
export interface ScheduleDefinition {
  readonly queue: string;
  readonly name: string;
  readonly cron: string;
  readonly timezone: string;
}

/** A schedule as the store remembers it. */
export interface StoredSchedule extends ScheduleDefinition {
  /** When this `cron` and `timezone` were first declared. No earlier tick is caught up. */
  readonly since: number;
  /** When a process last declared it. */
  readonly declaredAt: number;
  readonly lastTick?: number | undefined;
}

/** Jobs of this name that reached `state` more than `keepMs` ago are to be deleted. */
export interface RetentionRule {
  readonly queue: string;
  readonly name: string;
  readonly state: 'completed' | 'dead';
  readonly keepMs: number;
}
