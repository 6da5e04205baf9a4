import type { Subscription } from '../driver/contract.js';
import type { NewJob, Outcome, StoredJob } from '../driver/records.js';

type Mutable<Shape> = { -readonly [Key in keyof Shape]: Shape[Key] };

export interface MemoryJob extends Mutable<StoredJob> {
  debounceKey?: string | undefined;
}

export const isUnfinished = ({ state }: StoredJob): boolean => state !== 'completed' && state !== 'dead';

export const inClaimOrder = (one: StoredJob, other: StoredJob): number =>
  one.priority - other.priority || one.runAt - other.runAt;

/** Jobs in a list, on a clock that moves only when told to, so that a test neither waits nor races. */
export class MemoryJobs {
  readonly byId = new Map<string, MemoryJob>();
  readonly paused = new Set<string>();
  /** Every job that was stored, including those that are gone. */
  readonly history: NewJob[] = [];
  now = Date.now();

  where(matches: (job: MemoryJob) => boolean): MemoryJob[] {
    return [...this.byId.values()].filter(matches);
  }

  /** The jobs in `state` that a subscriber would get. */
  offeredTo({ queue, names }: Subscription, state: 'waiting' | 'delayed'): MemoryJob[] {
    if (this.paused.has(queue)) return [];
    return this.where((job) => job.state === state && job.queue === queue && names.includes(job.name));
  }

  add(job: NewJob): string {
    const { queue, uniqueKey, debounceKey, delayMs = 0 } = job;
    if (uniqueKey !== undefined) {
      const [holder] = this.where(
        (other) => other.queue === queue && other.uniqueKey === uniqueKey && isUnfinished(other),
      );
      if (holder) return holder.id;
    }
    if (debounceKey !== undefined) {
      const [replaced] = this.where((other) => other.queue === queue && other.debounceKey === debounceKey);
      if (replaced) this.byId.delete(replaced.id);
    }
    const stored: MemoryJob = { ...job, state: 'waiting', createdAt: this.now, runAt: this.now };
    this.putInLine(stored, job.runAt === undefined ? delayMs : job.runAt - Date.now());
    this.byId.set(job.id, stored);
    this.history.push(job);
    return job.id;
  }

  settle(job: MemoryJob, outcome: Outcome): void {
    if ('failure' in outcome) job.failure = outcome.failure;
    if (outcome.kind === 'released' && outcome.delayMs === 0) {
      job.state = 'waiting';
    } else if (outcome.kind === 'released' || outcome.kind === 'retry') {
      if (outcome.kind === 'retry') job.attemptsMade++;
      this.putInLine(job, outcome.delayMs);
    } else if (outcome.kind === 'dead') {
      Object.assign(job, { state: 'dead', finishedAt: this.now, attemptsMade: outcome.attemptsMade });
    } else if (outcome.keep) {
      const attemptsMade = job.attemptsMade + 1;
      Object.assign(job, { state: 'completed', finishedAt: this.now, attemptsMade, result: outcome.result });
    } else {
      this.byId.delete(job.id);
    }
  }

  putInLine(job: MemoryJob, delayMs: number): void {
    job.runAt = this.now + Math.max(delayMs, 0);
    job.state = delayMs > 0 ? 'delayed' : 'waiting';
  }

  advanceTo(time: number): void {
    this.now = time;
    for (const job of this.where(({ state, runAt }) => state === 'delayed' && runAt <= time)) {
      Object.assign(job, { state: 'waiting', debounceKey: undefined });
    }
  }
}
