import type { Servers } from '../harness/servers.js';
import { runTrial } from '../harness/trial-process.js';
import { contenders, type Measurement } from './catalog.js';
import type { TrialRequest } from './trial.js';

/** The order of a round. Each entrant takes its turn at going first. */
export function rotate<Entrant>(entrants: readonly Entrant[], round: number): Entrant[] {
  const first = round % entrants.length;
  return [...entrants.slice(first), ...entrants.slice(0, first)];
}

/** Measures in a fresh process on a fresh store. */
export function measureOnce(servers: Servers, trial: Omit<TrialRequest, 'url'>): Promise<Measurement> {
  return servers.withFreshStores((urls) => {
    const request: TrialRequest = { ...trial, url: urls[contenders[trial.contender].store] };
    return runTrial('compare-trial', request, { timeout: 90_000 + 2 * trial.measureMs });
  });
}
