import { groupBy } from '../../driver/batches.js';
import type { DeadSelector, MaybePartial, PageRequest, QueueDriver } from '../../driver/contract.js';
import type { DeadLetter, JobState, QueueStats, StoredJob } from '../../driver/records.js';
import { StoreError } from '../../driver/store-error.js';
import { InvalidOptionError } from '../../jobs/errors.js';
import type { StoreMonitor } from '../store-monitor.js';
import type { StorePair } from './store-pair.js';

type Call<Value> = (driver: QueueDriver) => Promise<Value>;

/** A store's failure as a value. Any other error is the caller's, and is thrown. */
async function ask<Value>(store: StoreMonitor, call: Call<Value>): Promise<Value | StoreError> {
  if (store.silent) return new StoreError('unreachable', store.problem as string);
  try {
    return await call(store.driver);
  } catch (error) {
    if (error instanceof StoreError) return error;
    throw error;
  }
}

/** Unlike a change, a read can be given up without leaving its effect in doubt. */
const read = <Value>(store: StoreMonitor, call: Call<Value>): Promise<Value | StoreError> =>
  ask(store, (driver) => store.unlessSilent(call(driver)));

/** The jobs of both stores, as if they were in one. */
export class MergedView {
  constructor(protected readonly pair: StorePair) {}

  /** It looks in the direction that jobs move, so one that is being forwarded is found in one store or the other. */
  async getJob(queue: string, id: string): Promise<StoredJob | undefined> {
    const inDatabase = await read(this.pair.database, (driver) => driver.getJob(queue, id));
    if (inDatabase && !(inDatabase instanceof StoreError)) return inDatabase;
    const job = (await read(this.pair.redis, (driver) => driver.getJob(queue, id))) ?? inDatabase;
    if (job instanceof StoreError) throw job;
    return job;
  }

  async cancel(queue: string, id: string): Promise<boolean> {
    const cancel: Call<boolean> = (driver) => driver.cancel(queue, id);
    const answers = [await ask(this.pair.database, cancel), await ask(this.pair.redis, cancel)];
    if (answers.includes(true)) return true;
    const failure = answers.find((answer) => answer instanceof StoreError);
    if (failure) throw failure;
    return false;
  }

  /** Lists Redis's jobs and then the database's. The cursor is the store's number and its own cursor. */
  async listJobs(queue: string, { state, limit, cursor = '0' }: PageRequest): ReturnType<QueueDriver['listJobs']> {
    if (!/^[01]/.test(cursor)) throw new InvalidOptionError('listJobs: cursor must come from the page before');
    const stores = [this.pair.redis, this.pair.database];
    const jobs: StoredJob[] = [];
    const failures: StoreError[] = [];
    let next: string | undefined = cursor;
    while (next !== undefined && jobs.length < limit) {
      const index: number = Number(next[0]);
      const request: PageRequest = { state, limit: limit - jobs.length, cursor: next.slice(1) || undefined };
      const page = await read(stores[index] as StoreMonitor, (driver) => driver.listJobs(queue, request));
      next = index === 0 ? '1' : undefined;
      if (page instanceof StoreError) {
        failures.push(page);
        continue;
      }
      jobs.push(...page.jobs);
      if (page.cursor) {
        next = `${index}${page.cursor}`;
        break;
      }
    }
    if (failures.length === stores.length) throw failures[0];
    // A last page that happens to be full must not promise another.
    if (next === '1' && (await this.databaseHasNo(queue, state))) next = undefined;
    return { jobs, cursor: next, ...(failures.length > 0 && { partial: true }) };
  }

  async stats(): Promise<{ queues: QueueStats[] } & MaybePartial> {
    const { answers, ...partial } = await this.readBoth((driver) => driver.stats());
    const byQueue = groupBy(
      answers.flatMap(({ queues }) => queues),
      ({ queue }) => queue,
    );
    return { queues: [...byQueue.values()].map((parts) => parts.reduce(addStats)), ...partial };
  }

  async deadLetters(selector: Omit<DeadSelector, 'ids'>, limit: number): ReturnType<QueueDriver['deadLetters']> {
    const { answers, ...partial } = await this.readBoth((driver) => driver.deadLetters(selector, limit));
    const newestFirst = answers.flatMap(({ letters }) => letters).sort((one, other) => other.failedAt - one.failedAt);
    // After a write of unknown outcome, one job can have died in both stores.
    const byJob = groupBy(newestFirst, ({ queue, id }) => `${queue}:${id}`);
    const letters = [...byJob.values()].slice(0, limit).map(([newest]) => newest as DeadLetter);
    return { letters, malformed: answers.reduce((sum, { malformed }) => sum + malformed, 0), ...partial };
  }

  replayDead(selector: DeadSelector): Promise<number> {
    return this.changeDead(selector, 'replayed', (driver) => driver.replayDead(selector));
  }

  discardDead(selector: DeadSelector): Promise<number> {
    return this.changeDead(selector, 'discarded', (driver) => driver.discardDead(selector));
  }

  protected async readBoth<Value>(call: Call<Value>): Promise<{ answers: Value[] } & MaybePartial> {
    const results = await Promise.all([read(this.pair.redis, call), read(this.pair.database, call)]);
    const answers = results.filter((result): result is Awaited<Value> => !(result instanceof StoreError));
    if (answers.length === 0) throw results[0];
    return answers.length < results.length ? { answers, partial: true } : { answers };
  }

  /** Redis goes first, or a job replayed in the database could be forwarded, die again and be counted twice. */
  private async changeDead({ ids }: DeadSelector, verb: string, change: Call<number>): Promise<number> {
    const results = [await ask(this.pair.redis, change), await ask(this.pair.database, change)];
    const count = results.reduce<number>((sum, result) => sum + (result instanceof StoreError ? 0 : result), 0);
    const failure = results.find((result) => result instanceof StoreError);
    if (!failure || count === ids?.length) return count;
    const message = `${count} dead job(s) were ${verb}, but one store may hold more. ${failure.message}`;
    throw new StoreError(failure.fault, message, { cause: failure });
  }

  private async databaseHasNo(queue: string, state: JobState): Promise<boolean> {
    const page = await read(this.pair.database, (driver) => driver.listJobs(queue, { state, limit: 1 }));
    return !(page instanceof StoreError) && page.jobs.length === 0;
  }
}

function addStats(one: QueueStats, other: QueueStats): QueueStats {
  const sum = (state: JobState): number => one.counts[state] + other.counts[state];
  return {
    queue: one.queue,
    counts: {
      waiting: sum('waiting'),
      delayed: sum('delayed'),
      active: sum('active'),
      completed: sum('completed'),
      dead: sum('dead'),
    },
    oldestWaitMs: Math.max(one.oldestWaitMs, other.oldestWaitMs),
    paused: one.paused || other.paused,
    deadJobNames: [...new Set([...one.deadJobNames, ...other.deadJobNames])],
  };
}
