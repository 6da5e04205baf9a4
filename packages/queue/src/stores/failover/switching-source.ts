import type { JobSource, QueueDriver, Subscription } from '../../driver/contract.js';
import { type ClaimedJob, released } from '../../driver/records.js';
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

interface Feed {
  readonly driver: QueueDriver;
  readonly source: JobSource;
  /** Its last claim was empty, and it has announced no work since. */
  dry: boolean;
}

/**
 * One queue's jobs from whichever store is live. While that is Redis, it also has the database's jobs forwarded. While
 * Redis is being drained, the two stores take turns.
 */
export class SwitchingSource implements JobSource {
  private feeds: Feed[] = [];
  private forwarder: Forwarder | undefined;
  private abandonClaim: (() => void) | undefined;
  private readonly stopListening: () => void;

  constructor(
    readonly subscription: Subscription,
    private readonly parts: SourceParts,
  ) {
    this.attach();
    this.stopListening = parts.pair.onChange(() => {
      this.detach();
      this.attach();
      this.abandonClaim?.();
      subscription.onWork();
    });
  }

  async claim(limit: number): Promise<ClaimedJob[]> {
    const { feeds } = this;
    for (const feed of [...feeds.reverse()]) {
      if (feed.dry && feed.driver !== this.parts.pair.liveStore.driver) continue;
      const jobs = await this.claimFrom(feed, limit);
      if (jobs.length > 0 || feeds !== this.feeds) return jobs;
    }
    return [];
  }

  close(): void {
    this.stopListening();
    this.detach();
    this.parts.onClose();
  }

  /** A switch ends the wait at once: a claim on a store that has gone silent would otherwise hold up the live one. */
  private claimFrom(feed: Feed, limit: number): Promise<ClaimedJob[]> {
    const { pair, databaseJobs, isPaused } = this.parts;
    const { driver, source } = feed;
    if (driver === pair.redis.driver && isPaused()) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      let abandoned = false;
      this.abandonClaim = () => {
        abandoned = true;
        resolve([]);
      };
      feed.dry = true;
      source.claim(limit).then(
        (jobs) => {
          if (jobs.length > 0) feed.dry = false;
          if (abandoned && jobs.length > 0) void driver.settle(jobs.map((job) => released(job)));
          if (driver === pair.database.driver) for (const job of jobs) databaseJobs.add(job);
          resolve(jobs);
        },
        (error: unknown) => {
          feed.dry = false;
          // A process that only works would otherwise learn of an outage from its next probe.
          if (!pair.liveStore.failure) void pair.liveStore.refresh();
          reject(error);
        },
      );
    });
  }

  private attach(): void {
    const { pair, startForwarder } = this.parts;
    const stores = pair.drainsRedis ? [pair.database, pair.redis] : [pair.liveStore];
    this.feeds = stores.map(({ driver }) => this.feedFrom(driver));
    this.forwarder = pair.live === 'bullmq' ? startForwarder() : undefined;
  }

  private feedFrom(driver: QueueDriver): Feed {
    const onWork = (): void => {
      feed.dry = false;
      this.subscription.onWork();
    };
    const feed: Feed = { driver, source: driver.subscribe({ ...this.subscription, onWork }), dry: false };
    return feed;
  }

  private detach(): void {
    for (const { source } of this.feeds) source.close();
    this.feeds = [];
    this.forwarder?.stop();
  }
}
