import { setMaxListeners } from 'node:events';
import { mapByGroup } from '../../driver/batches.js';
import type {
  AddResult,
  DriverContext,
  JobSource,
  LeaseResult,
  QueueDriver,
  Subscription,
} from '../../driver/contract.js';
import type { ClaimedJob, NewJob, Outcome, RetentionRule, ScheduleDefinition } from '../../driver/records.js';
import { StoreError } from '../../driver/store-error.js';
import { repeat, withDeadline } from '../../driver/timing.js';
import type { StoreMonitor } from '../store-monitor.js';
import { Forwarder } from './forwarder.js';
import { MergedView } from './merged-view.js';
import { PauseWatcher } from './pause-watcher.js';
import type { StorePair } from './store-pair.js';
import { SwitchingSource } from './switching-source.js';

/** A Redis write that is unanswered for this long goes to the database instead. */
const REDIS_WRITE_TIMEOUT_MS = 1000;
const PAUSE_POLL_MS = 1000;
/** How long `close` lets a forwarded batch finish. Cut short, its jobs would be forwarded, and perhaps run, twice. */
const FORWARD_DRAIN_MS = 500;

/**
 * One driver over two. New jobs and claims go to the live store, a claimed job is tended in the store it came from,
 * reads cover both, and pause and schedule state are the database's.
 */
export class FailoverDriver extends MergedView implements QueueDriver {
  private readonly databaseJobs = new WeakSet<ClaimedJob>();
  private readonly sources = new Set<SwitchingSource>();
  private readonly forwarders = new Map<Subscription, Forwarder>();
  private readonly pauses: PauseWatcher;
  private readonly closing = new AbortController();

  constructor(
    pair: StorePair,
    private readonly context: DriverContext,
  ) {
    super(pair);
    setMaxListeners(0, this.closing.signal);
    this.pauses = new PauseWatcher(pair.database.driver, (queue) => {
      for (const { subscription } of this.sources) if (subscription.queue === queue) subscription.onWork();
    });
  }

  get addsInOrder(): boolean {
    return this.pair.liveStore.driver.addsInOrder === true;
  }

  async open(): Promise<void> {
    await this.pair.open();
    const refreshPauses = async (): Promise<void> => (this.pair.database.failure ? undefined : this.pauses.refresh());
    await refreshPauses().catch(() => undefined);
    void repeat(refreshPauses, PAUSE_POLL_MS, this.closing.signal);
  }

  async close(): Promise<void> {
    for (const source of this.sources) source.close();
    const forwarded = Promise.all([...this.forwarders.values()].map(({ idle }) => idle));
    await withDeadline<unknown>(forwarded, FORWARD_DRAIN_MS, () => undefined);
    this.closing.abort();
    await this.pair.close();
  }

  probe(): ReturnType<QueueDriver['probe']> {
    return this.pair.liveStore.driver.probe();
  }

  async add(jobs: readonly NewJob[], timeoutMs: number): Promise<AddResult[]> {
    const { redis, database, live, mayFallBack } = this.pair;
    if (live === 'database') return database.driver.add(jobs, timeoutMs);
    if (!mayFallBack || database.failure) return redis.driver.add(jobs, timeoutMs);

    const deadline = performance.now() + timeoutMs;
    const results = await redis.driver.add(jobs, Math.min(REDIS_WRITE_TIMEOUT_MS, timeoutMs / 2));
    const failed = jobs.filter((_, index) => typeof results[index] !== 'string');
    if (failed.length === 0) return results;
    const outage = results.find((result) => result instanceof StoreError && result.fault !== 'rejected');
    if (outage) redis.reportFailure(outage);
    const fallbacks = (await database.driver.add(failed, Math.max(deadline - performance.now(), 1))).values();
    return results.map((result) => {
      if (typeof result === 'string') return result;
      const fallback = fallbacks.next().value as AddResult;
      // If both failed, Redis may still have a job that it left unanswered.
      return typeof fallback !== 'string' && result.fault === 'unanswered' ? result : fallback;
    });
  }

  subscribe(subscription: Subscription): JobSource {
    const { pair, databaseJobs, context, closing } = this;
    const source: SwitchingSource = new SwitchingSource(subscription, {
      pair,
      databaseJobs,
      isPaused: () => this.pauses.has(subscription.queue),
      startForwarder: () => {
        const forwarder = new Forwarder(subscription, pair, context, closing.signal);
        this.forwarders.set(subscription, forwarder);
        return forwarder;
      },
      onClose: () => this.sources.delete(source),
    });
    this.sources.add(source);
    return source;
  }

  renew(jobs: readonly ClaimedJob[]): Promise<LeaseResult[]> {
    return this.atOrigin(
      jobs,
      (job) => job,
      (driver, group) => driver.renew(group),
    );
  }

  async annotate(job: ClaimedJob, note: Parameters<QueueDriver['annotate']>[1]): Promise<LeaseResult> {
    const origin = this.originOf(job);
    return origin.silent ? 'failed' : origin.driver.annotate(job, note);
  }

  settle(outcomes: readonly Outcome[]): Promise<LeaseResult[]> {
    return this.atOrigin(
      outcomes,
      ({ job }) => job,
      (driver, group) => driver.settle(group),
    );
  }

  async setPaused(queue: string, paused: boolean): Promise<void> {
    await this.pauses.set(queue, paused);
    // BullMQ's own tools, or this queue before it had a database, may have paused it in Redis.
    const { redis } = this.pair;
    if (!paused && !redis.failure) await redis.driver.setPaused(queue, false);
  }

  /** Redis does not know of a pause, so with the database down the last known state stands in. */
  override async stats(): ReturnType<QueueDriver['stats']> {
    const stats = await super.stats();
    if (!stats.partial || !this.pair.database.failure) return stats;
    const queues = stats.queues.map((each) => ({ ...each, paused: each.paused || this.pauses.has(each.queue) }));
    return { ...stats, queues };
  }

  async prune(rules: readonly RetentionRule[]): Promise<boolean> {
    return (await this.readBoth((driver) => driver.prune(rules))).answers.includes(true);
  }

  syncSchedules(declared: readonly ScheduleDefinition[]): ReturnType<QueueDriver['syncSchedules']> {
    return this.pair.database.driver.syncSchedules(declared);
  }

  fireSchedule(tick: number, job: NewJob): Promise<void> {
    return this.pair.database.driver.fireSchedule(tick, job);
  }

  private originOf(job: ClaimedJob): StoreMonitor {
    return this.databaseJobs.has(job) ? this.pair.database : this.pair.redis;
  }

  /** A silent store is not asked, or its timeout would hold up the other store's share of the batch. */
  private atOrigin<Item>(
    items: readonly Item[],
    jobOf: (item: Item) => ClaimedJob,
    call: (driver: QueueDriver, group: Item[]) => Promise<LeaseResult[]>,
  ): Promise<LeaseResult[]> {
    return mapByGroup(
      items,
      (item) => this.originOf(jobOf(item)),
      async (group, origin) => (origin.silent ? group.map(() => 'failed' as const) : call(origin.driver, group)),
    );
  }
}
