import { groupBy } from '../driver/batches.js';
import type {
  DatabaseDriver,
  DeadSelector,
  JobSource,
  LeaseResult,
  PageRequest,
  Subscription,
} from '../driver/contract.js';
import type { ClaimedJob, JobState, NewJob, Outcome, ScheduleDefinition, StoredJob } from '../driver/records.js';
import { inClaimOrder, isUnfinished, type MemoryJob, MemoryJobs } from './memory-jobs.js';

const newestFirst = (jobs: MemoryJob[]): MemoryJob[] =>
  jobs.reverse().sort((one, other) => (other.finishedAt ?? 0) - (one.finishedAt ?? 0));

/**
 * The store behind a test queue. It hands out jobs only while `working`, and leaves out all that depends on real time:
 * leases never run out, rate limits never hold, schedules never fire and finished jobs never expire.
 */
export class MemoryDriver implements DatabaseDriver {
  readonly jobs = new MemoryJobs();
  readonly subscriptions = new Set<Subscription>();
  working = false;
  /** Is called whenever a job or a queue has changed. */
  onChange: () => void = () => undefined;
  private schedules: readonly ScheduleDefinition[] = [];

  async open(): Promise<void> {}

  async close(): Promise<void> {}

  async probe(): ReturnType<DatabaseDriver['probe']> {
    return {};
  }

  async add(jobs: readonly NewJob[]): Promise<string[]> {
    return this.changed(jobs.map((job) => this.jobs.add(job)));
  }

  addInTransaction(jobs: readonly NewJob[]): Promise<string[]> {
    return this.add(jobs);
  }

  async addDead(jobs: readonly StoredJob[]): Promise<void> {
    for (const job of jobs) this.jobs.byId.set(job.id, { ...job });
  }

  subscribe(subscription: Subscription): JobSource {
    this.subscriptions.add(subscription);
    return {
      claim: async (limit) => {
        const due = this.working ? this.jobs.offeredTo(subscription, 'waiting').sort(inClaimOrder) : [];
        return due.slice(0, limit).map((job) => {
          job.state = 'active';
          return { ...job, lease: job.id, crashes: 0, finalRunCrashed: false };
        });
      },
      close: () => this.changed(void this.subscriptions.delete(subscription)),
    };
  }

  async renew(jobs: readonly ClaimedJob[]): Promise<LeaseResult[]> {
    return jobs.map(({ id }) => (this.jobs.byId.has(id) ? 'done' : 'lost'));
  }

  async annotate({ id }: ClaimedJob, { progress }: { readonly progress?: string }): Promise<LeaseResult> {
    const job = this.jobs.byId.get(id);
    if (job) job.progress = progress ?? job.progress;
    return job ? 'done' : 'lost';
  }

  async settle(outcomes: readonly Outcome[]): Promise<LeaseResult[]> {
    const results = outcomes.map((outcome): LeaseResult => {
      const job = this.jobs.byId.get(outcome.job.id);
      if (job) this.jobs.settle(job, outcome);
      return job ? 'done' : 'lost';
    });
    return this.changed(results);
  }

  async getJob(queue: string, id: string): Promise<StoredJob | undefined> {
    const job = this.jobs.byId.get(id);
    return job?.queue === queue ? job : undefined;
  }

  async listJobs(queue: string, { state, limit, cursor }: PageRequest): ReturnType<DatabaseDriver['listJobs']> {
    const found = this.jobs.where((job) => job.queue === queue && job.state === state);
    const ordered = found.every(isUnfinished) ? found.sort(inClaimOrder) : newestFirst(found);
    const end = Number(cursor ?? 0) + limit;
    return { jobs: ordered.slice(end - limit, end), cursor: end < ordered.length ? String(end) : undefined };
  }

  async cancel(queue: string, id: string): Promise<boolean> {
    const job = await this.getJob(queue, id);
    return this.changed(job !== undefined && isUnfinished(job) && this.jobs.byId.delete(id));
  }

  async setPaused(queue: string, paused: boolean): Promise<void> {
    this.changed(paused ? this.jobs.paused.add(queue) : this.jobs.paused.delete(queue));
  }

  async pausedQueues(): Promise<string[]> {
    return [...this.jobs.paused];
  }

  async stats(): ReturnType<DatabaseDriver['stats']> {
    const { byId, paused, now } = this.jobs;
    const byQueue = groupBy(byId.values(), ({ queue }) => queue);
    const names = new Set([...byQueue.keys(), ...paused, ...[...this.subscriptions].map(({ queue }) => queue)]);
    const queues = [...names].map((queue) => {
      const byState = groupBy(byQueue.get(queue) ?? [], ({ state }) => state);
      const count = (state: JobState): number => byState.get(state)?.length ?? 0;
      const [waiting, delayed, active] = [count('waiting'), count('delayed'), count('active')];
      return {
        queue,
        counts: { waiting, delayed, active, completed: count('completed'), dead: count('dead') },
        oldestWaitMs: now - (byState.get('waiting')?.sort(inClaimOrder)[0]?.runAt ?? now),
        paused: paused.has(queue),
        deadJobNames: [...new Set(byState.get('dead')?.map(({ name }) => name))],
      };
    });
    return { queues };
  }

  async deadLetters(selector: DeadSelector, limit: number): ReturnType<DatabaseDriver['deadLetters']> {
    const letters = newestFirst(this.dead(selector))
      .slice(0, limit)
      .map((job) => ({ ...job, failure: job.failure ?? { message: '' }, failedAt: job.finishedAt ?? 0 }));
    return { letters, malformed: 0 };
  }

  async replayDead(selector: DeadSelector): Promise<number> {
    const jobs = this.dead(selector);
    const fresh = { attemptsMade: 0, uniqueKey: undefined, failure: undefined, finishedAt: undefined };
    for (const job of jobs) this.jobs.putInLine(Object.assign(job, fresh), 0);
    return this.changed(jobs.length);
  }

  async discardDead(selector: DeadSelector): Promise<number> {
    return this.dead(selector).filter(({ id }) => this.jobs.byId.delete(id)).length;
  }

  async prune(): Promise<boolean> {
    return false;
  }

  async syncSchedules(declared: readonly ScheduleDefinition[]): ReturnType<DatabaseDriver['syncSchedules']> {
    if (declared.length > 0) this.schedules = declared;
    const now = Date.now();
    return { now, schedules: this.schedules.map((schedule) => ({ ...schedule, since: now, declaredAt: now })) };
  }

  async fireSchedule(): Promise<void> {}

  private dead({ name, queue, ids }: DeadSelector): MemoryJob[] {
    return this.jobs.where(
      (job) =>
        job.state === 'dead' &&
        job.name === name &&
        (queue ?? job.queue) === job.queue &&
        (ids?.includes(job.id) ?? true),
    );
  }

  private changed<Value>(value: Value): Value {
    this.onChange();
    return value;
  }
}
