import { setTimeout as sleep } from 'node:timers/promises';
import { EnqueueError, type Queue } from '@fluojs/queue/standalone';
import pg from 'pg';
import type { LedgerEntry, Verdict } from './ledger.js';
import { type Chore, chance, choreOf } from './workload.js';

/** The job numbers from `first` up to `end`, to be enqueued evenly over `durationMs`. */
export interface Share {
  readonly seed: number;
  readonly first: number;
  readonly end: number;
  readonly durationMs: number;
}

const BURST = 25;
const DELAY_MS = 1500;

/** Enqueues a share in bursts, each job once, and records what the queue said of it. */
export async function produce(
  queue: Queue,
  postgresUrl: string,
  { seed, first, end, durationMs }: Share,
  record: (entry: LedgerEntry) => void,
): Promise<void> {
  const pool = new pg.Pool({ connectionString: postgresUrl, max: 4 }).on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));

  async function sendBurst(start: number): Promise<void> {
    const chores = Array.from({ length: Math.min(BURST, end - start) }, (_, index) => choreOf(seed, start + index));
    const verdicts = await enqueue(chores, chance(seed, 'burst', start) * 100);
    for (const [index, { number, kind }] of chores.entries())
      record({ event: verdicts[index] as Verdict, number, kind });
  }

  async function enqueue(chores: Chore[], percent: number): Promise<Verdict[]> {
    if (percent < 8) {
      const verdict = await inTransaction(chores, percent < 2 ? 'rollback' : 'commit');
      return chores.map(() => verdict);
    }
    if (percent < 30) return verdictsOf(queue.enqueueMany(chores));
    const calls = chores.map((chore) => queue.enqueue(chore, chore.kind === 'delayed' ? { delayMs: DELAY_MS } : {}));
    return (await Promise.all(calls.map((call) => verdictsOf(call.then((id) => [id]))))).flat();
  }

  async function inTransaction(chores: Chore[], ending: 'commit' | 'rollback'): Promise<Verdict> {
    let verdict: Verdict = 'refused';
    let client: pg.PoolClient | undefined;
    try {
      client = await pool.connect();
      await client.query('begin');
      verdict = 'rolled-back';
      await queue.enqueueMany(chores, { transaction: client });
      // The server may die between committing and saying so.
      if (ending === 'commit') verdict = 'unknown';
      await client.query(ending);
      client.release();
      return ending === 'commit' ? 'acknowledged' : verdict;
    } catch {
      client?.release(true);
      return verdict;
    }
  }

  const startedAt = performance.now();
  const bursts: Promise<void>[] = [];
  for (let start = first; start < end; start += BURST) {
    await sleep(Math.max(startedAt + (durationMs * (start - first)) / (end - first) - performance.now(), 0));
    bursts.push(sendBurst(start));
  }
  await Promise.all(bursts);
  await pool.end();
}

const VERDICTS = { stored: 'acknowledged', 'not-stored': 'refused', unknown: 'unknown' } as const;

async function verdictsOf(call: Promise<string[]>): Promise<Verdict[]> {
  try {
    return (await call).map(() => 'acknowledged');
  } catch (error) {
    if (!(error instanceof EnqueueError)) throw error;
    return error.jobs.map(({ outcome }) => VERDICTS[outcome]);
  }
}
