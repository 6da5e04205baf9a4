import { withDeadline } from '../../driver/timing.js';
import { Activity } from '../activity.js';

/** How long a job waits its turn before it goes back to the store, where another process may be free to take it. */
export const GATE_PATIENCE_MS = 1000;

/** Shared by every queue in the process, since a crash ends them all. */
const occupant = new Activity();

/**
 * Admits one job at a time among those that are one crash from death, so that a job that kills its process takes no
 * neighbour with it. Resolves with whether the caller is in, and must leave.
 */
export async function enterFinalRunGate(): Promise<boolean> {
  const deadline = performance.now() + GATE_PATIENCE_MS;
  while (occupant.count > 0) {
    if (performance.now() >= deadline) return false;
    await withDeadline(occupant.idle(), deadline - performance.now(), () => undefined);
  }
  occupant.begin();
  return true;
}

export function leaveFinalRunGate(): void {
  occupant.end();
}
