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
  /**
   * Workers also take jobs from Redis while the database is live. A Redis that is full of jobs would otherwise wait for
   * room that only those workers can make.
   */
  drainsRedis = false;
  private readonly listeners = new Set<() => void>();

  constructor(
    readonly redis: StoreMonitor,
    readonly database: StoreMonitor<DatabaseDriver>,
    readonly mayFallBack: boolean,
    private readonly logger: QueueLogger,
    private readonly onSwitch: (change: DriverChange) => void,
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
    this.drainsRedis = this.shouldDrainRedis();
    redis.onObserved = () => this.reconsider();
    database.onObserved = () => this.reconsider();
  }

  async close(): Promise<void> {
    this.listeners.clear();
    await Promise.all([this.redis.close(), this.database.close()]);
  }

  /** A silent standby is left to its monitor, or every health check would wait out its timeout. */
  async refresh(): Promise<void> {
    const stores = [this.redis, this.database].filter((store) => !store.silent || this.liveStore.failure);
    await Promise.all(stores.map((store) => store.refresh()));
  }

  /** Hears of every change to `live` or `drainsRedis`. Returns a function that stops listening. */
  onChange(listener: () => void): () => void {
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
    const { failure, hazard, provenForMs } = this.redis;
    return !failure && !hazard && (Boolean(this.database.failure) || provenForMs >= RETURN_AFTER_MS);
  }

  private shouldDrainRedis(): boolean {
    return this.live === 'database' && this.redis.needsDraining;
  }

  private reconsider(): void {
    const { live: previous, drainsRedis: wasDraining, redis, logger } = this;
    if (previous === 'bullmq' && this.shouldLeaveRedis()) {
      logger.warn('Redis unusable; falling back to the DB queue');
      this.live = 'database';
    } else if (previous === 'database' && this.shouldReturnToRedis()) {
      logger.log('Returning to Redis; jobs that wait in the database are forwarded to it');
      this.live = 'bullmq';
    }
    this.drainsRedis = this.shouldDrainRedis();
    if (this.live === previous && this.drainsRedis === wasDraining) return;
    for (const listener of [...this.listeners]) listener();
    if (this.live === previous) return;
    this.onSwitch({ driver: this.live, previous, reason: redis.problem ?? redis.hazard ?? 'Redis is usable again' });
  }
}
