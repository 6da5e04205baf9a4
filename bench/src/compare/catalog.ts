import type { Store } from '../harness/servers.js';

export const RATE = 'jobs/s';

interface WorkloadEntry {
  readonly title: string;
  /** More is better for a rate, and less for a time. */
  readonly unit: typeof RATE | 'ms';
  /** The ratio of ours to the best peer that we set out to reach. A store without one does not run the workload. */
  readonly targets: Partial<Record<Store, number>>;
}

const workloadEntries = {
  'drain-24': { title: 'drain, concurrency 24', unit: RATE, targets: { postgres: 2, redis: 0.9 } },
  'drain-1': { title: 'drain, concurrency 1', unit: RATE, targets: { postgres: 2, redis: 2 } },
  bulk: { title: 'bulk enqueue', unit: RATE, targets: { postgres: 2, redis: 0.9 } },
  'enqueue-64': { title: 'enqueue, 64 callers', unit: RATE, targets: { postgres: 15, redis: 0.9 } },
  flow: { title: 'flow', unit: RATE, targets: { postgres: 15, redis: 0.9 } },
  'enqueue-1': { title: 'enqueue, 1 caller', unit: RATE, targets: { postgres: 1.3, redis: 0.9 } },
  latency: { title: 'median latency', unit: 'ms', targets: { postgres: 0.9, redis: 1.15 } },
  'blocked-vacuum': { title: 'median latency, vacuum blocked', unit: 'ms', targets: { postgres: 0.5 } },
} satisfies Record<string, WorkloadEntry>;

export type WorkloadName = keyof typeof workloadEntries;
export const workloads: Record<WorkloadName, WorkloadEntry> = workloadEntries;

export const contenders = {
  'ours-postgres': { title: '@fluojs/queue', store: 'postgres', isOurs: true },
  graphile: { title: 'graphile-worker', store: 'postgres', isOurs: false },
  'pg-boss': { title: 'pg-boss', store: 'postgres', isOurs: false },
  'bullmq-postgres': { title: 'BullMQ', store: 'postgres', isOurs: false },
  'ours-redis': { title: '@fluojs/queue', store: 'redis', isOurs: true },
  'bullmq-redis': { title: 'BullMQ', store: 'redis', isOurs: false },
} satisfies Record<string, { title: string; store: Store; isOurs: boolean }>;

export type ContenderName = keyof typeof contenders;

/** What one trial found. */
export interface Measurement {
  readonly value: number;
  /** The time limit ended it, so the value is the rate until then. */
  readonly wasCutOff?: boolean;
}

export interface Sample extends Measurement {
  readonly workload: WorkloadName;
  readonly contender: ContenderName;
}
