import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createQueue, type JobContext, QueueWorker } from '@fluojs/queue/standalone';
import { postgresDriver } from '@fluojs/queue-db';
import { readSettings } from '../support/child.js';
import { openJournal } from '../support/journal.js';
import { withBrokenDriver } from './broken-driver.js';
import type { LedgerEntry } from './ledger.js';
import { produce, type Share } from './producer.js';
import { Chore } from './workload.js';

export interface MemberSettings {
  readonly name: string;
  readonly folder: string;
  readonly redisUrl: string;
  readonly postgresUrl: string;
  readonly leaseMs: number;
  readonly brokenDriver: boolean;
  /** Makes this process a producer. Without it, it is a worker. */
  readonly share?: Share;
}

const SLOW_MS = 200;

const { name, folder, redisUrl, postgresUrl, leaseMs, brokenDriver, share } = readSettings<MemberSettings>();
const record = openJournal<LedgerEntry>(join(folder, 'ledger'));
const writeLog = openJournal<string>(join(folder, 'log'));
const log = (message: string): void => writeLog(`${new Date().toISOString()} ${name}: ${message}`);

@QueueWorker(Chore, { concurrency: 16 })
class ChoreWorker {
  async handle({ number, kind }: Chore, { attempt }: JobContext): Promise<void> {
    if (kind === 'slow') await sleep(SLOW_MS);
    const fails = kind === 'doomed' || (kind === 'flaky' && attempt === 1);
    record({ event: fails ? 'failed' : 'succeeded', number, attempt });
    if (fails) throw new Error('This job is meant to fail');
  }
}

const database = postgresDriver({ connectionString: postgresUrl });
const queue = createQueue({
  redis: redisUrl,
  database: brokenDriver ? withBrokenDriver(database) : database,
  workers: share ? [] : [new ChoreWorker()],
  leaseMs,
  logger: { log, warn: log, error: log },
});
queue.on('driver-changed', () => record({ event: 'switched' }));
process.once('SIGTERM', () => queue.stop());

// A worker may be restarted while both stores are down.
for (let started = false; !started; ) {
  started = await queue.start().then(
    () => true,
    (error) => (error.code === 'STORE_UNAVAILABLE' ? sleep(200, false) : Promise.reject(error)),
  );
}
process.send?.('started');

if (share) {
  await produce(queue, postgresUrl, share, record);
  await queue.stop();
}
