import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createQueue, type JobState, type Queue } from '@fluojs/queue/standalone';
import { postgresDriver } from '@fluojs/queue-db';
import { openJournal, readJournal } from '../support/journal.js';
import { inflictFaults } from './faults.js';
import { Fleet, LEASE_MS, PRODUCERS, WORKERS } from './fleet.js';
import { audit, type LedgerEntry, type Remains } from './ledger.js';
import { Chore } from './workload.js';

export interface RunOptions {
  readonly seed: number;
  readonly jobs: number;
  readonly durationMs: number;
  readonly faults: boolean;
  readonly brokenDriver: boolean;
  /** Where the ledger and the log go. */
  readonly folder: string;
  readonly program: string;
}

/** With every fault mended, jobs are stranded if their number does not fall for this long. */
const PATIENCE_MS = 5 * LEASE_MS;

const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** One run on servers of its own, from the first job to the audit. */
export async function runSeed({ seed, jobs, durationMs, faults, ...fleetOptions }: RunOptions) {
  const { folder } = fleetOptions;
  const writeLog = openJournal<string>(join(folder, 'log'));
  const log = (message: string): void => writeLog(`${new Date().toISOString()} fault: ${message}`);
  const boundary = (index: number): number => Math.floor((jobs * index) / PRODUCERS);

  const fleet = await Fleet.start(fleetOptions);
  try {
    await Promise.all(upTo(WORKERS).map((index) => fleet.startWorker(index)));
    const producers = await Promise.all(
      upTo(PRODUCERS).map((index) =>
        fleet.startProducer(index, { seed, durationMs, first: boundary(index), end: boundary(index + 1) }),
      ),
    );
    const faultCount = faults ? await inflictFaults(fleet, seed, durationMs, log) : 0;
    await Promise.all(producers.map(({ exited }) => exited));
    const remains = await remainsAfterDraining(fleet);
    const ledger = readJournal<LedgerEntry>(join(folder, 'ledger'));
    return { ...audit(ledger, remains), faultCount, crashes: fleet.crashes };
  } finally {
    await fleet.stop();
  }
}

async function remainsAfterDraining({ redis, postgres }: Fleet): Promise<Remains> {
  const queue = createQueue({
    redis: redis.url,
    database: postgresDriver({ connectionString: postgres.url }),
    logger: { log() {}, warn() {}, error() {} },
  });
  try {
    await untilDrained(queue);
    return {
      unfinished: await numbersIn(queue, ['waiting', 'delayed', 'active']),
      dead: await numbersIn(queue, ['dead']),
    };
  } finally {
    await queue.stop();
  }
}

/** A job on its way between the stores can be missed by one count, so it takes two empty ones in a row. */
async function untilDrained(queue: Queue): Promise<void> {
  let lowest = Number.POSITIVE_INFINITY;
  let deadline = performance.now() + PATIENCE_MS;
  for (let emptyCounts = 0; emptyCounts < 2 && performance.now() < deadline; await sleep(500)) {
    const { depth, partial } = await queue.health();
    emptyCounts = depth === 0 && !partial ? emptyCounts + 1 : 0;
    if (partial || depth >= lowest) continue;
    lowest = depth;
    deadline = performance.now() + PATIENCE_MS;
  }
}

async function numbersIn(queue: Queue, states: JobState[]): Promise<Set<number>> {
  const numbers = new Set<number>();
  for (const state of states) {
    let cursor: string | undefined;
    do {
      const page = await queue.listJobs(Chore, { state, limit: 1000, cursor });
      if (page.partial) throw new Error('A store does not answer, so the run cannot be audited');
      for (const { payload } of page.jobs) numbers.add((payload as Chore).number);
      cursor = page.cursor;
    } while (cursor);
  }
  return numbers;
}
