import { MAX_BATCH_BYTES } from '../../driver/contract.js';
import type { ClaimedJob } from '../../driver/records.js';

/** A worker holds what it can start within this time. */
const HORIZON_MS = 40;
/** A job held for this long goes back: the pace has changed, and another process may be idle. */
export const STALE_AFTER_MS = 75;
const MAX_HELD = 2000;
/** Each finished job earns this many places, so that a few quick jobs do not claim a whole queue. */
const PLACES_PER_FINISHED_JOB = 8;
/** The weight of the newest job in the running means. */
const SMOOTHING = 0.05;

interface HeldBatch {
  readonly jobs: readonly ClaimedJob[];
  readonly claimedAt: number;
  next: number;
}

/** Claimed jobs that have not started, and the measured pace that says how many of them there may be. */
export class LookAhead {
  size = 0;
  private batches: HeldBatch[] = [];
  private finished = 0;
  private meanDurationMs = 0;
  private meanBytes = 0;

  /** `slots` is how many jobs run at once. With `enabled` off, the capacity stays at zero. */
  constructor(
    private readonly slots: number,
    private readonly enabled: boolean,
  ) {}

  /** How many jobs may wait here for a slot. */
  get capacity(): number {
    if (!this.enabled || this.finished === 0 || this.meanDurationMs > HORIZON_MS / 2) return 0;
    const byPace = (this.slots * HORIZON_MS) / this.meanDurationMs;
    const byBytes = (2 * MAX_BATCH_BYTES) / this.meanBytes;
    return Math.floor(Math.min(byPace, byBytes, this.finished * PLACES_PER_FINISHED_JOB, MAX_HELD));
  }

  /** When the job that has waited longest was claimed. */
  get heldSince(): number | undefined {
    return this.batches[0]?.claimedAt;
  }

  recordRun(job: ClaimedJob, durationMs: number): void {
    const weight = Math.max(1 / ++this.finished, SMOOTHING);
    this.meanDurationMs += (durationMs - this.meanDurationMs) * weight;
    this.meanBytes += (job.payload.length - this.meanBytes) * weight;
  }

  /** What was measured says nothing about the jobs to come. */
  forgetPace(): void {
    this.finished = 0;
  }

  hold(jobs: readonly ClaimedJob[], claimedAt: number): void {
    if (jobs.length === 0) return;
    this.batches.push({ jobs, claimedAt, next: 0 });
    this.size += jobs.length;
  }

  take(): ClaimedJob | undefined {
    const batch = this.batches[0];
    if (!batch) return undefined;
    const job = batch.jobs[batch.next++];
    if (batch.next === batch.jobs.length) this.batches.shift();
    this.size--;
    return job;
  }

  takeAll(): ClaimedJob[] {
    this.size = 0;
    return this.batches.splice(0).flatMap(({ jobs, next }) => jobs.slice(next));
  }
}
