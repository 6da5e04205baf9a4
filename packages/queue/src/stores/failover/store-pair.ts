import type { DatabaseDriver } from '../../driver/contract.js';
import { StoreError } from '../../driver/store-error.js';
import type { QueueLogger } from '../../jobs/logger.js';
import type { DriverChange, DriverName, StoreStatus } from '../store.js';
import type { StoreMonitor } from '../store-monitor.js';

/** Redis must have worked for this long before a process returns to it, so that a flapping server is left alone. */
const RETURN_AFTER_MS = 3000;

/** Two watched stores, and the decision of which one is live. Leaving Redis is immediate; returning is damped. */
export class StorePair {
  live: DriverName = 'bullmq';
  private readonly listeners = new Set<(change: DriverChange) => void>();

  constructor(
    readonly redis: StoreMonitor,
    readonly database: StoreMonitor<DatabaseDriver>,
    readonly mayFallBack: boolean,
    private readonly logger: QueueLogger,
  ) {}

  get liveStore(): StoreMonitor {
    return this.live === 'bullmq' ? this.redis : this.database;
  }

  async open(): Promise<void> {
    const { redis, database, logger } = this;
    const [redisError, databaseError] = await Promise.all([redis.open(), database.open()]);
    if (redisError && !this.mayFallBack) throw redisError;
    if (redisError && databaseError) {
      throw new StoreError('unreachable', `Neither store answers. ${redis.problem}; ${database.problem}`);
    }
    if (databaseError) logger.warn(`${database.problem}; running on Redis until it returns`);
    if (this.shouldLeaveRedis()) {
      this.live = 'database';
      const state = redisError ? 'unreachable' : 'unusable';
      logger.warn(`Redis ${state}; falling back to the DB queue (${redis.failure ?? redis.hazard})`);
    }
    redis.onObserved = () => this.reconsider();
    database.onObserved = () => this.reconsider();
  }

  async close(): Promise<void> {
    this.listeners.clear();
    await Promise.all([this.redis.close(), this.database.close()]);
  }

  async refresh(): Promise<void> {
    await Promise.all([this.redis.refresh(), this.database.refresh()]);
  }

  /** Returns a function that stops listening. */
  onSwitch(listener: (change: DriverChange) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  status(): StoreStatus {
    const { check } = this.redis;
    // A Redis that answers but is not trusted with jobs has failed its purpose.
    const redisCheck =
      this.live === 'database'
        ? { ...check, status: 'fail' as const, message: check.message ?? 'Answering again; jobs return to it shortly' }
        : check;
    return { driver: this.live, failure: this.liveStore.problem, checks: [redisCheck, this.database.check] };
  }

  /** A cache is left even with the database down: refusing a job is better than losing it. */
  private shouldLeaveRedis(): boolean {
    return this.mayFallBack && Boolean(this.redis.hazard || (this.redis.failure && !this.database.failure));
  }

  private shouldReturnToRedis(): boolean {
    const { failure, hazard, workingSince } = this.redis;
    return (
      !failure && !hazard && (Boolean(this.database.failure) || performance.now() - workingSince >= RETURN_AFTER_MS)
    );
  }

  private reconsider(): void {
    if (this.live === 'bullmq' && this.shouldLeaveRedis()) {
      this.logger.warn('Redis unusable; falling back to the DB queue');
      this.switchTo('database', this.redis.problem ?? (this.redis.hazard as string));
    } else if (this.live === 'database' && this.shouldReturnToRedis()) {
      this.logger.log('Returning to Redis; jobs that wait in the database are forwarded to it');
      this.switchTo('bullmq', 'Redis is usable again');
    }
  }

  private switchTo(driver: DriverName, reason: string): void {
    const previous = this.live;
    this.live = driver;
    for (const listener of [...this.listeners]) listener({ driver, previous, reason });
  }
}
