import type { QueueOptions } from '@fluojs/queue/standalone';
import { emptyAt } from '../harness/load.js';
import { type OurClient, storeOptions } from '../harness/ours.js';
import type { Timed } from '../harness/profile.js';
import type { Store, StoreUrls } from '../harness/servers.js';

/** What a case is given: fresh stores, the one to use, and how many jobs. */
export interface Scene {
  readonly urls: StoreUrls;
  readonly store: Store;
  readonly size: number;
  readonly timed: Timed;
}

/** One figure that a case found. */
export interface Reading {
  readonly label: string;
  readonly value: number;
  readonly unit: 'jobs/s' | 'ms' | 'MB' | 'queries/s' | '×';
  readonly atLeast?: number;
  readonly atMost?: number;
}

export interface Case {
  readonly title: string;
  /** The usual number of jobs, on each store that the case runs on. */
  readonly sizes: Partial<Record<Store, number>>;
  /** Added to every round trip. The proxy runs in the parent, so that it takes no time from the queue's process. */
  readonly networkDelayMs?: number;
  /** The stand-in for fluo is TypeScript source. */
  readonly needsLoader?: boolean;
  run(scene: Scene): Promise<Reading[]>;
}

export const sceneOptions = ({ urls, store }: Scene): QueueOptions => storeOptions({ [store]: urls[store] });

/** When `health` first showed no unfinished job. It covers every store, the embedded one included. */
export const settledAt = ({ queue }: OurClient): Promise<number> => emptyAt(async () => (await queue.health()).depth);

export const onBoth = (size: number): Case['sizes'] => ({ postgres: size, redis: size });
