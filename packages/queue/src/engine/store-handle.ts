import { setMaxListeners } from 'node:events';
import { QueueError } from '../jobs/errors.js';
import { selectStore } from '../stores/select-store.js';
import type { Store } from '../stores/store.js';
import type { EventHub } from './events.js';
import type { QueueHost } from './host.js';
import { JobWriter } from './producing/job-writer.js';
import type { QueueSettings } from './queue-options.js';
import type { Telemetry } from './telemetry.js';

export interface OpenStore {
  readonly store: Store;
  readonly writer: JobWriter;
}

/** Opens the store for whichever call needs it first, so that enqueueing and reading do not depend on `start`. */
export class StoreHandle {
  opened: OpenStore | undefined;
  /** The store that is open or was last tried, for status. */
  latest: Store | undefined;
  private opening: Promise<OpenStore> | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly settings: QueueSettings,
    private readonly host: QueueHost,
    private readonly events: EventHub,
    private readonly telemetry: Telemetry,
  ) {
    // Every enqueue that waits to try again listens to it.
    setMaxListeners(0, this.closing.signal);
  }

  /** A failure leaves nothing open, and the next call tries again. */
  async open(): Promise<OpenStore> {
    this.closing.signal.throwIfAborted();
    this.opening ??= this.connect().catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }

  /** Closes the store but lets a later call open it again. */
  async release(): Promise<void> {
    this.opened = undefined;
    this.opening = undefined;
    await this.latest?.close();
  }

  async close(): Promise<void> {
    this.closing.abort(new QueueError('QUEUE_STOPPED', 'The queue has stopped, and its stores are closed'));
    await this.release();
  }

  private async connect(): Promise<OpenStore> {
    const { settings, host, events } = this;
    const { signal } = this.closing;
    const lent = settings.driver === 'database' || settings.redis ? undefined : await host.redisClient?.();
    const connection = settings.redis ?? lent?.client;
    const store = await selectStore({
      driver: settings.driver,
      redis: connection
        ? { connection, prefix: settings.prefix, dependencyId: lent?.dependencyId ?? 'redis' }
        : undefined,
      database: settings.database,
      context: {
        logger: host.logger,
        leaseMs: settings.leaseMs,
        deadLetterMaxEntries: settings.defaultDeadLetterMaxEntries || Number.POSITIVE_INFINITY,
      },
      onDriverChange: (change) => events.emit('driver-changed', change),
    });
    this.latest = store;
    try {
      signal.throwIfAborted();
      await Promise.all([store.open(), this.telemetry.load()]);
      signal.throwIfAborted();
    } catch (error) {
      await store.close();
      throw error;
    }
    this.opened = { store, writer: new JobWriter(store.driver, settings.enqueueTimeoutMs, signal) };
    return this.opened;
  }
}
