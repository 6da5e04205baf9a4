import { PROBE_TIMEOUT_MS, type QueueDriver } from '../driver/contract.js';
import { StoreError, StoreFullError } from '../driver/store-error.js';
import { pause, repeat } from '../driver/timing.js';
import { messageOf } from '../jobs/errors.js';
import type { QueueLogger } from '../jobs/logger.js';
import type { QueueCheck } from './store.js';

const PROBE_INTERVAL_MS = 1000;

const LABELS = { redis: 'Redis', database: 'The database' } as const;

/** Watches one store: opens it, probes it every second, and logs each change of condition once. */
export class StoreMonitor<Driver extends QueueDriver = QueueDriver> {
  /** Why the store cannot take jobs now. */
  failure: string | undefined;
  /** Why the store might not keep the jobs it takes. */
  hazard: string | undefined;
  /** Is called after every probe and every reported failure. */
  onObserved: () => void = () => undefined;
  /** The time from the first to the latest of the present run of good probes. */
  provenForMs = 0;
  /** The store does not answer at all. One that only refuses writes is still worth asking. */
  silent = false;
  /** The store's last trouble was that it is full or evicts keys. Neither stops workers, and both threaten its jobs. */
  needsDraining = false;
  private workingSince = 0;
  private probing: Promise<void> | undefined;
  private readonly pendingReads = new Set<(error: StoreError) => void>();
  private readonly closing = new AbortController();

  constructor(
    private readonly name: keyof typeof LABELS,
    readonly driver: Driver,
    private readonly logger: QueueLogger,
  ) {}

  get problem(): string | undefined {
    return this.failure && `${LABELS[this.name]} is unavailable: ${this.failure}`;
  }

  get check(): QueueCheck {
    const { name, failure, hazard } = this;
    if (failure) return { name, status: 'fail', message: failure };
    return hazard ? { name, status: 'degraded', message: hazard } : { name, status: 'pass' };
  }

  /** Gives the error if the store did not answer, and throws any other. Either way, watching goes on until `close`. */
  async open(): Promise<StoreError | undefined> {
    const { signal } = this.closing;
    try {
      await this.driver.open();
      await this.refresh();
      return undefined;
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      this.failure = error.message;
      this.silent = true;
      return error;
    } finally {
      void pause(PROBE_INTERVAL_MS, signal).then(() => repeat(() => this.refresh(), PROBE_INTERVAL_MS, signal));
    }
  }

  refresh(): Promise<void> {
    this.probing ??= this.probe().finally(() => {
      this.probing = undefined;
    });
    return this.probing;
  }

  /** Settles as `read` does, or fails as soon as the store is found silent, which is sooner than the read's deadline. */
  unlessSilent<Value>(read: Promise<Value>): Promise<Value> {
    return new Promise((resolve, reject) => {
      this.pendingReads.add(reject);
      read.then(resolve, reject).finally(() => this.pendingReads.delete(reject));
    });
  }

  reportFailure(error: unknown): void {
    if (this.closing.signal.aborted) return;
    const wasWorking = !this.failure;
    this.failure = messageOf(error) || 'no reason given';
    this.silent ||= error instanceof StoreError && error.fault === 'unanswered';
    this.needsDraining = error instanceof StoreFullError;
    if (this.silent) for (const fail of this.pendingReads) fail(new StoreError('unanswered', this.problem as string));
    if (wasWorking) this.logger.warn(this.problem as string);
    this.onObserved();
  }

  close(): Promise<void> {
    this.closing.abort();
    return this.driver.close();
  }

  private async probe(): Promise<void> {
    const startedAt = performance.now();
    try {
      if (this.failure) await this.reopen();
      const { hazard } = await this.driver.probe();
      if (this.failure) this.logger.log(`${LABELS[this.name]} is available again`);
      if (hazard && hazard !== this.hazard) this.logger.warn(hazard);
      if (this.failure || this.hazard) this.workingSince = performance.now();
      this.provenForMs = performance.now() - this.workingSince;
      this.failure = undefined;
      this.silent = false;
      this.hazard = hazard;
      this.needsDraining ||= Boolean(hazard);
      this.onObserved();
    } catch (error) {
      // A refusal comes at once. A probe that waited in vain for a connection was never sent, yet it met silence too.
      this.silent ||= performance.now() - startedAt > PROBE_TIMEOUT_MS / 2;
      this.reportFailure(error);
    }
  }

  /** Opening needs no write, so it tells a store that is gone from one that is full or read-only. */
  private async reopen(): Promise<void> {
    try {
      await this.driver.open();
      this.silent = false;
    } catch (error) {
      this.silent = true;
      throw error;
    }
  }
}
