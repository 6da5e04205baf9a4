import {
  type AddResult,
  type DeadSelector,
  type DriverContext,
  type JobSource,
  type LeaseResult,
  type PageRequest,
  PROBE_TIMEOUT_MS,
  type QueueDriver,
  type Subscription,
} from '../driver/contract.js';
import type { ClaimedJob, NewJob, Outcome, RetentionRule, ScheduleDefinition, StoredJob } from '../driver/records.js';
import type { RedisStoreOptions } from '../driver/redis-options.js';
import { addJobs } from './adding.js';
import { discardDeadJobs, replayDeadJobs } from './dead-jobs.js';
import { readDeadLetters } from './dead-letters.js';
import type { HeldJob } from './job-layout.js';
import { BullMqJobSource } from './job-source.js';
import { annotateJob, renewLeases } from './leases.js';
import { listJobs } from './listing.js';
import { cancelJob, readJob } from './lookup.js';
import { probe } from './probe.js';
import { Pruner } from './pruning.js';
import { RedisStore } from './redis-store.js';
import { fireSchedule, syncSchedules } from './schedules.js';
import { settleJobs } from './settling.js';
import { readStats } from './stats.js';

type Answer<Call extends Exclude<keyof QueueDriver, 'addsInOrder'>> = ReturnType<QueueDriver[Call]>;

/**
 * Keeps jobs in Redis as ordinary BullMQ data, moved by BullMQ's own scripts. It uses one connection for commands, and
 * one more for each queue that it waits on. `QueueDriver` says what each call promises.
 */
export class BullMqDriver implements QueueDriver {
  readonly addsInOrder = true;
  private readonly store: RedisStore;
  private readonly pruner: Pruner;
  private readonly sources = new Set<BullMqJobSource>();

  /** Connects to nothing yet. @throws InvalidOptionError if the connection is not something ioredis can use. */
  constructor(options: RedisStoreOptions, context: DriverContext) {
    this.store = new RedisStore(options, context);
    this.pruner = new Pruner(this.store);
  }

  /** Writes nothing, so a full or read-only Redis can still be inspected. */
  async open(): Promise<void> {
    await this.store.call((session) => session.redis.ping(), PROBE_TIMEOUT_MS);
  }

  async close(): Promise<void> {
    for (const source of this.sources) source.close();
    this.store.close();
  }

  probe(): Answer<'probe'> {
    return this.store.call(probe, PROBE_TIMEOUT_MS);
  }

  add(jobs: readonly NewJob[], timeoutMs: number): Promise<AddResult[]> {
    const results = addJobs(this.store, jobs, timeoutMs);
    for (const source of this.sources) source.expect(jobs);
    return results;
  }

  subscribe(subscription: Subscription): JobSource {
    const source: BullMqJobSource = new BullMqJobSource(this.store, subscription, () => this.sources.delete(source));
    this.sources.add(source);
    if (this.store.closed.aborted) source.close();
    return source;
  }

  renew(jobs: readonly ClaimedJob[]): Promise<LeaseResult[]> {
    return renewLeases(this.store, jobs);
  }

  annotate(job: ClaimedJob, note: Parameters<QueueDriver['annotate']>[1]): Promise<LeaseResult> {
    return annotateJob(this.store, job as HeldJob, note);
  }

  settle(outcomes: readonly Outcome[]): Promise<LeaseResult[]> {
    return settleJobs(this.store, outcomes);
  }

  getJob(queue: string, id: string): Promise<StoredJob | undefined> {
    return this.store.call((session) => readJob(session, queue, id));
  }

  listJobs(queue: string, page: PageRequest): Answer<'listJobs'> {
    return listJobs(this.store, queue, page);
  }

  cancel(queue: string, id: string): Promise<boolean> {
    return this.store.call((session) => cancelJob(session, queue, id));
  }

  async setPaused(queue: string, paused: boolean): Promise<void> {
    await this.store.call((session) =>
      Promise.all([paused && session.register(queue), session.queue(queue).pause(paused)]),
    );
  }

  async stats(): Answer<'stats'> {
    return { queues: await this.store.call(readStats) };
  }

  deadLetters(selector: Omit<DeadSelector, 'ids'>, limit: number): Answer<'deadLetters'> {
    return readDeadLetters(this.store, selector, limit);
  }

  replayDead(selector: DeadSelector): Promise<number> {
    return replayDeadJobs(this.store, selector);
  }

  discardDead(selector: DeadSelector): Promise<number> {
    return discardDeadJobs(this.store, selector);
  }

  prune(rules: readonly RetentionRule[]): Promise<boolean> {
    return this.pruner.prune(rules);
  }

  syncSchedules(declared: readonly ScheduleDefinition[]): Answer<'syncSchedules'> {
    return this.store.call((session) => syncSchedules(session, declared));
  }

  fireSchedule(tick: number, job: NewJob): Promise<void> {
    return fireSchedule(this.store, tick, job);
  }
}
