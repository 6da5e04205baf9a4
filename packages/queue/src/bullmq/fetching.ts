import { randomUUID } from 'node:crypto';
import type { Backend } from './backend.js';
import { type HeldJob, toHash, toHeldJob } from './job-layout.js';
import { MAX_LOOP_RUNS } from './script-runner.js';

/** The jobs that were locked, and what the last fetch said about when to try again (0 for nothing). */
export interface FetchResult {
  readonly jobs: HeldJob[];
  limitedForMs: number;
  nextDueAt: number;
}

/** Locks up to `limit` jobs under one lease. */
export async function fetchJobs(backend: Backend, queue: string, limit: number): Promise<FetchResult> {
  const result: FetchResult = { jobs: [], limitedForMs: 0, nextDueAt: 0 };
  const lease = randomUUID();
  for (const reply of await backend.fetch(lease, Math.min(limit, MAX_LOOP_RUNS))) {
    if (reply instanceof Error) {
      // Jobs that are already locked must be handed out, or they would count as crashed.
      if (result.jobs.length === 0) throw reply;
      break;
    }
    const [fields, id, limitedForMs, nextDueAt] = reply;
    if (fields) result.jobs.push(toHeldJob(queue, id, toHash(fields), lease));
    else Object.assign(result, { limitedForMs, nextDueAt });
  }
  return result;
}
