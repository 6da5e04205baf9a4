import { type AddResult, type NewJob, type QueueTransaction, StoreError } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { LaneWatcher } from '../claiming/lane-watcher.js';
import { runInTransaction } from '../connection/caller-transaction.js';
import type { Database } from '../connection/database.js';
import { type DatabaseCallError, SQL_STATE } from '../connection/errors.js';
import { LINE, type Statement } from '../connection/statement.js';
import { inHalves } from './halves.js';
import { JobBatch, keyOf } from './job-batch.js';

/** How long a shared write waits for a key that someone's open transaction holds, before it is split. */
const KEY_WAIT = '25ms';

/** Stores jobs in one statement. If some job spoils it, the batch is halved until only that job fails. */
export async function addJobs(
  db: Database,
  lanes: LaneWatcher,
  jobs: readonly NewJob[],
  deadline: number,
  idsMayExist = false,
): Promise<AddResult[]> {
  const timeLeftMs = deadline - performance.now();
  if (timeLeftMs <= 0) return jobs.map(() => new StoreError('unreachable', 'Postgres: the write was not sent in time'));
  const batch = new JobBatch(jobs);
  try {
    const keyWait = batch.keyed.length > 0 ? KEY_WAIT : null;
    const call = batch.call(db, { sender: lanes.sender, idsMayExist, keyWait });
    const send = (expression: Statement): Promise<string> => db.text(sql`select ${expression} as value`, timeLeftMs);
    const [job] = jobs;
    if (job && jobs.length === 1 && batch.keyed.length === 0) {
      const handedOver = lanes.handOver(job, call, send);
      if (handedOver) return await handedOver.then(() => [job.id]);
    }
    const lines = (await send(call)).split(LINE);
    lanes.heed(lines);
    return batch.idsFrom(lines);
  } catch (error) {
    const failure = error as DatabaseCallError;
    const state = failure.sqlState;
    if (state === SQL_STATE.uniqueViolation && !idsMayExist) return addJobs(db, lanes, jobs, deadline, true);
    const someKeyIsHeld = state === SQL_STATE.lockNotAvailable && new Set(jobs.map(keyOf)).size > 1;
    const someJobIsBad = failure.aboutSomeRow && jobs.length > 1;
    if (!someKeyIsHeld && !someJobIsBad) return jobs.map(() => failure);
    return inHalves(jobs, (half) => addJobs(db, lanes, half, deadline, idsMayExist));
  }
}

/** The announcements go out when the caller commits, and not at all after a rollback. */
export async function addJobsInTransaction(
  db: Database,
  jobs: readonly NewJob[],
  transaction: QueueTransaction,
): Promise<string[]> {
  const batch = new JobBatch(jobs);
  const reply = await runInTransaction(transaction, sql`select ${batch.call(db)} as value`);
  return batch.idsFrom(reply.split(LINE));
}
