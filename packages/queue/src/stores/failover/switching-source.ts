import type { JobSource, QueueDriver, Subscription } from '../../driver/contract.js';
import type { ClaimedJob } from '../../driver/records.js';
import type { Forwarder } from './forwarder.js';
import type { StorePair } from './store-pair.js';

interface SourceParts {
  readonly pair: StorePair;
  /** Collects the jobs that came from the database, so that their leases are tended there. */
  readonly databaseJobs: WeakSet<ClaimedJob>;
  isPaused(): boolean;
  startForwarder(): Forwarder;
  onClose(): void;
}

/** One queue's jobs from whichever store is live. While that is Redis, it also has the database's jobs forwarded. */
export class SwitchingSource implements JobSource {
  private attached: { readonly driver: QueueDriver; readonly source: JobSource; readonly forwarder?: Forwarder };
  private abandonClaim: (() => void) | undefined;
  private readonly stopListening: () => void;

  constructor(
    readonly subscription: Subscription,
    private readonly parts: SourceParts,
  ) {
    this.attached = this.attach();
    this.stopListening = parts.pair.onSwitch(() => {
      this.detach();
      this.attached = this.attach();
      this.abandonClaim?.();
      subscription.onWork();
    });
  }

  /** A switch ends the wait at once: a claim on a store that has gone silent would otherwise hold up the live one. */
  claim(limit: number): Promise<ClaimedJob[]> {
    const { pair, databaseJobs, isPaused } = this.parts;
    const { driver, source } = this.attached;
    if (driver === pair.redis.driver && isPaused()) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      let abandoned = false;
      this.abandonClaim = () => {
        abandoned = true;
        resolve([]);
      };
      source.claim(limit).then((jobs) => {
        if (abandoned && jobs.length > 0)
          void driver.settle(jobs.map((job) => ({ kind: 'released', job, delayMs: 0 })));
        if (driver === pair.database.driver) for (const job of jobs) databaseJobs.add(job);
        resolve(jobs);
      }, reject);
    });
  }

  close(): void {
    this.stopListening();
    this.detach();
    this.parts.onClose();
  }

  private attach(): SwitchingSource['attached'] {
    const { pair, startForwarder } = this.parts;
    const { driver } = pair.liveStore;
    const source = driver.subscribe(this.subscription);
    return pair.live === 'bullmq' ? { driver, source, forwarder: startForwarder() } : { driver, source };
  }

  private detach(): void {
    this.attached.source.close();
    this.attached.forwarder?.stop();
  }
}
