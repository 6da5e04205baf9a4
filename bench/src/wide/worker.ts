// A worker process of a crew. It loads, starts and stops on the word of its parent.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Payload } from '../harness/client.js';
import { now } from '../harness/ledger.js';
import { openOurs, storeOptions } from '../harness/ours.js';
import type { StoreUrls } from '../harness/servers.js';
import { finishTrial, readRequest } from '../harness/trial-process.js';

export interface WorkerRequest {
  readonly urls: Partial<StoreUrls>;
  readonly concurrency: number;
  /** Jobs from this serial number on take this long. The others are instant. */
  readonly slow?: { readonly from: number; readonly ms: number };
}

/** The jobs that started since the last report. */
export interface WorkerReport {
  readonly serials: number[];
  readonly firstAt: number;
  readonly rss: number;
}

const { urls, concurrency, slow } = readRequest<WorkerRequest>();
let serials: number[] = [];
let firstAt = 0;

function takeReport(): WorkerReport {
  const report = { serials, firstAt, rss: process.memoryUsage.rss() };
  serials = [];
  return report;
}

function handle({ serial }: Payload): unknown {
  if (serials.push(serial) === 1) {
    firstAt = now();
    setTimeout(() => process.send?.(takeReport()), 5);
  }
  return slow && serial >= slow.from && sleep(slow.ms);
}

async function awaitWord(): Promise<void> {
  process.send?.(takeReport());
  await once(process, 'message');
}

await awaitWord();
const client = await openOurs({ options: storeOptions(urls), work: { concurrency, handle } });
await awaitWord();
await client.close();
finishTrial(takeReport());
