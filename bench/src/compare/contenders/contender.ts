import type { Client, Work } from '../../harness/client.js';
import type { Probe } from '../../harness/probe.js';
import type { WorkloadName } from '../catalog.js';

/** A queue library under measurement. `Settings` are the knobs that matter to its speed. */
export interface Contender<Settings extends object = object> {
  readonly settings: Settings;
  /** Where a workload does better with other settings. */
  readonly tuning?: Partial<Record<WorkloadName, Partial<Settings>>>;
  /** Changes that might do better still, which `npm run bench:tune` tries. */
  readonly alternatives?: Partial<Record<WorkloadName, readonly Partial<Settings>[]>>;
  /** Connects, migrates and, given `work`, starts working. */
  open(url: string, settings: Settings, work?: Work): Promise<Client>;
  probe(url: string): Promise<Probe>;
  /** Deletes the waiting jobs. It stands in for working them where that would take many minutes. */
  discardWaiting?(url: string): Promise<unknown>;
}
