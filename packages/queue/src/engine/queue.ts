import type { MaybePartial } from '../driver/contract.js';
import type { JobState, QueueStats } from '../driver/records.js';
import type { EnqueueOptions, QueueJobType } from '../jobs/job-options.js';
import type { DriverName } from '../stores/store.js';
import type { QueueEvents } from './events.js';

/** A queue, by its name or by a job class that goes into it. */
export type QueueReference = string | QueueJobType;

/** A stored job. */
export interface QueueJobInfo {
  readonly id: string;
  readonly queue: string;
  readonly jobName: string;
  readonly state: JobState;
  /** Plain data with its dates restored, not an instance of the job class. */
  readonly payload: unknown;
  readonly priority: number;
  /** Attempts that have ended; a running one is not yet counted. */
  readonly attemptsMade: number;
  readonly maxAttempts: number;
  readonly createdAt: Date;
  /** When the job is, or last became, due. */
  readonly runAt: Date;
  readonly finishedAt: Date | undefined;
  /** The last value given to `context.progress`. */
  readonly progress: unknown;
  /** What the handler returned, as JSON gives it back. Only a kept job has one. */
  readonly result: unknown;
  /** From the most recent failed attempt. */
  readonly errorMessage: string | undefined;
  readonly errorStack: string | undefined;
}

/** Which jobs `listJobs` reads. */
export interface QueueListOptions {
  /** Default: `waiting`. */
  readonly state?: JobState;
  /** From 1 to 1,000. Default: 100. */
  readonly limit?: number;
  /** From the page before. Default: the first page. */
  readonly cursor?: string;
}

/** One page of jobs. The last page has no cursor. */
export interface QueueJobPage extends MaybePartial {
  readonly jobs: readonly QueueJobInfo[];
  readonly cursor?: string | undefined;
}

/** Which records `inspectDeadLetters` reads. */
export interface QueueDeadLetterInspectionOptions {
  /** How many stored records to read, up to 1,000. Anything but a positive integer means the default, 100. */
  readonly limit?: number;
  /** Default: every queue. */
  readonly queue?: QueueReference;
}

/** Why and when a job died. */
export interface QueueDeadLetterRecord {
  readonly jobId: string;
  readonly jobName: string;
  readonly queue: string;
  readonly attemptsMade: number;
  readonly errorMessage: string;
  readonly errorStack: string | undefined;
  /** An ISO 8601 time. */
  readonly failedAt: string;
  readonly payload: unknown;
}

/** Dead letters, newest first. */
export interface QueueDeadLetterInspectionResult extends MaybePartial {
  readonly records: readonly QueueDeadLetterRecord[];
  /** How many of the stored records that were read could not be understood, and are left out. */
  readonly malformedRecordCount: number;
}

/** Which dead jobs to replay or discard. */
export interface QueueDeadLetterSelection {
  /** An empty list means none. Default: all. */
  readonly ids?: readonly string[];
  /** Default: every queue. */
  readonly queue?: QueueReference;
}

/** The figures of every queue that the stores know, by name. */
export interface QueueStatsResult extends MaybePartial {
  readonly queues: readonly QueueStats[];
}

/** A schedule that some process declares, or did. */
export interface QueueScheduleInfo {
  readonly queue: string;
  readonly jobName: string;
  readonly cron: string;
  readonly timezone: string;
  /** The last tick that made a job. */
  readonly lastRunAt: Date | undefined;
  /** `undefined` once no process has declared the schedule for a minute and a half. */
  readonly nextRunAt: Date | undefined;
}

/** Whether the queue works, and whether it is backing up. `partial` means that the counts miss a store. */
export interface QueueHealth extends MaybePartial {
  /** The live store. */
  readonly driver: DriverName;
  /** Jobs that are waiting, delayed or active. */
  readonly depth: number;
  /** Dead jobs. */
  readonly dlqDepth: number;
  /** The queue is in service, and its live store takes and gives jobs. A working fallback is healthy. */
  readonly healthy: boolean;
}

/**
 * What application code does with a queue. A bad argument rejects with `InvalidOptionError`, a store that does not
 * answer with `StoreError`, and a call after shutdown with the code `QUEUE_STOPPED`.
 */
export interface Queue {
  /**
   * Stores a job, as it is at the time of the call, and resolves with its id once a store has it.
   * Rejects with `InvalidPayloadError`, `EnqueueError`, or the code `UNKNOWN_JOB` for a class with no worker or `@QueueJob`.
   */
  enqueue(job: object, options?: EnqueueOptions): Promise<string>;
  /** Checks every job, then stores them in order. If a store fails midway, the `EnqueueError` says which were stored. */
  enqueueMany(jobs: readonly object[], options?: EnqueueOptions): Promise<string[]>;
  /** Reads dead letters. It changes nothing, starts no worker, and works before `start` and after a failed one. */
  inspectDeadLetters(
    jobName: string,
    options?: QueueDeadLetterInspectionOptions,
  ): Promise<QueueDeadLetterInspectionResult>;
  /** Runs dead jobs again, with their attempts and crashes reset, and resolves with how many. */
  replayDeadLetters(jobName: string, selection?: QueueDeadLetterSelection): Promise<number>;
  /** Deletes dead jobs for good, and resolves with how many. */
  discardDeadLetters(jobName: string, selection?: QueueDeadLetterSelection): Promise<number>;
  /** Resolves with `undefined` if there is no such job. It rejects instead if a store that might hold it is down. */
  getJob(queue: QueueReference, id: string): Promise<QueueJobInfo | undefined>;
  /** Waiting jobs come in the order they will run, and finished ones newest first; with two stores, Redis's first. */
  listJobs(queue: QueueReference, options?: QueueListOptions): Promise<QueueJobPage>;
  /**
   * Removes a waiting, delayed or running job without a trace, and resolves with `false` if it found none. A running
   * job's signal aborts within 2 s, in whichever process has it.
   */
  cancel(queue: QueueReference, id: string): Promise<boolean>;
  /** Stops every process from starting jobs of the queue, within 2 s. Running jobs finish and enqueue still works. */
  pause(queue: QueueReference): Promise<void>;
  /** Undoes `pause`. */
  resume(queue: QueueReference): Promise<void>;
  /** Counts the jobs of every queue, across all processes. */
  stats(): Promise<QueueStatsResult>;
  /** Lists the schedules that the store knows, whichever process declared them. */
  listSchedules(): Promise<QueueScheduleInfo[]>;
  /** It never rejects and never hangs. */
  health(): Promise<QueueHealth>;
  /** Listens to this process's events, and returns a function that stops listening. A listener that throws is logged. */
  on<Event extends keyof QueueEvents>(event: Event, listener: (details: QueueEvents[Event]) => unknown): () => void;
}
