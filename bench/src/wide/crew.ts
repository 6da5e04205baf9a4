import assert from 'node:assert/strict';
import { once } from 'node:events';
import type { Ledger } from '../harness/ledger.js';
import { forkEntry } from '../harness/trial-process.js';
import type { Scene } from './scene.js';
import type { WorkerReport, WorkerRequest } from './worker.js';

/** Worker processes whose runs go into one ledger. */
export interface Crew {
  /** The most resident memory that any of them has used. */
  peakMegabytes(): number;
  close(): Promise<unknown>;
}

/** Loads the processes first and then starts them together, so that none has a head start. */
export async function startCrew(
  { urls, store }: Scene,
  ledger: Ledger,
  { processes, ...work }: { processes: number } & Omit<WorkerRequest, 'urls'>,
): Promise<Crew> {
  const request: WorkerRequest = { urls: { [store]: urls[store] }, ...work };
  let peakRss = 0;
  const workers = Array.from({ length: processes }, () =>
    forkEntry('wide-worker', request)
      .on('message', ({ serials, firstAt, rss }: WorkerReport) => {
        for (const serial of serials) ledger.record(serial, firstAt);
        peakRss = Math.max(peakRss, rss);
      })
      .on('exit', (code) => assert.equal(code, 0, 'A worker process failed')),
  );
  const allEmit = (event: string) => Promise.all(workers.map((worker) => once(worker, event)));
  const advanceTo = (event: string) => {
    for (const worker of workers) worker.send('next');
    return allEmit(event);
  };
  await allEmit('message');
  await advanceTo('message');
  return { peakMegabytes: () => peakRss / 1e6, close: () => advanceTo('close') };
}
