import type { QueueDriver } from '../../driver/contract.js';
import type { RetentionRule } from '../../driver/records.js';
import { repeat } from '../../driver/timing.js';
import type { QueueSettings } from '../queue-options.js';
import type { Handler } from '../work-plan.js';

const MIN_INTERVAL_MS = 1000;
const MAX_INTERVAL_MS = 60_000;

/** Deletes the finished jobs of these handlers as their time runs out, until `signal` aborts. */
export function enforceRetention(
  driver: QueueDriver,
  handlers: readonly Handler[],
  settings: QueueSettings,
  signal: AbortSignal,
): void {
  const rules = handlers
    .flatMap(({ definition: { queue, name }, options }): RetentionRule[] => [
      { queue, name, state: 'completed', keepMs: options.keepCompletedMs ?? settings.keepCompletedMs },
      { queue, name, state: 'dead', keepMs: options.keepFailedMs ?? settings.keepFailedMs },
    ])
    .filter(({ keepMs }) => Number.isFinite(keepMs));
  if (rules.length === 0) return;
  // With nothing kept, the rule for completed jobs only clears what an earlier setting left, and is in no hurry.
  const pressing = rules.filter(({ state, keepMs }) => state === 'dead' || keepMs > 0);
  const shortestMs = Math.min(MAX_INTERVAL_MS, ...pressing.map(({ keepMs }) => keepMs / 2));

  async function prune(): Promise<void> {
    while (!signal.aborted && (await driver.prune(rules)));
  }
  void repeat(prune, Math.max(shortestMs, MIN_INTERVAL_MS), signal);
}
