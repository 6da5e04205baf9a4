import type { QueueDriver } from '../../driver/contract.js';
import type { JobRun } from './job-run.js';

/** Renewal is also how a run learns of a cancel, so it happens at least this often whatever the lease. */
const MAX_INTERVAL_MS = 1000;

/** Renews the leases of all running jobs in one call, until the returned function is called. */
export function keepLeases(driver: QueueDriver, leaseMs: number, runs: () => readonly JobRun[]): () => void {
  const intervalMs = Math.min(leaseMs / 4, MAX_INTERVAL_MS);

  async function renew(): Promise<void> {
    const askedAt = performance.now();
    const due = runs().filter((run) => !run.renewing && askedAt - run.startedAt >= intervalMs / 2);
    if (due.length === 0) return;
    for (const run of due) run.renewing = true;
    const results = await driver.renew(due.map(({ job }) => job));
    due.forEach((run, index) => {
      run.renewing = false;
      if (results[index] === 'done') run.confirmedAt = askedAt;
      else if (results[index] === 'lost') run.loseLease();
      else if (performance.now() - run.confirmedAt > leaseMs) run.doubtLease();
    });
  }

  const timer = setInterval(() => void renew(), intervalMs);
  return () => clearInterval(timer);
}
