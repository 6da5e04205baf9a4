import type { DatabaseDriver, QueueDriver } from '../driver/contract.js';

/** The two kinds of store: Redis through BullMQ, and Postgres, embedded or not. */
export type DriverName = 'bullmq' | 'database';

/** A switch of the live store. */
export interface DriverChange {
  /** The store that is live from now on. */
  readonly driver: DriverName;
  readonly previous: DriverName;
  /** A sentence for a log, without credentials. */
  readonly reason: string;
}

/** One finding of a status snapshot. */
export interface QueueCheck {
  readonly name: string;
  readonly status: 'pass' | 'fail' | 'degraded';
  readonly message?: string;
}

export interface StoreStatus {
  readonly driver: DriverName;
  /** Why the live store is not working, if it is not. */
  readonly failure: string | undefined;
  /** One for each configured store, named `redis` or `database`. */
  readonly checks: readonly QueueCheck[];
}

/** All that the engine knows of storage: one driver, whatever stands behind it, and its condition. */
export interface Store {
  readonly driver: QueueDriver;
  /** The database, whichever store is live, for enqueues in a transaction. */
  readonly outbox: Pick<DatabaseDriver, 'addInTransaction'> | undefined;
  /** The id of the Redis client in use, such as `redis.default`; `null` without Redis. */
  readonly dependencyId: string | null;
  /** Connects and starts watching the stores. It may be called again after a failure. */
  open(): Promise<void>;
  close(): Promise<void>;
  status(): StoreStatus;
  /** Probes now rather than at the next interval. It never rejects. */
  refresh(): Promise<void>;
}
