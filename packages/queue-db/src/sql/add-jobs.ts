import { type AddResult, type NewJob, type QueueTransaction, StoreError } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { LaneWatcher } from '../claiming/lane-watcher.js';
import { runInTransaction } from '../connection/caller-transaction.js';
import type { Database } from '../connection/database.js';
import { type DatabaseCallError, SQL_STATE } from '../connection/errors.js';
import { FIELD, LINE, RECORD, type Statement } from '../connection/statement.js';

/** How long a shared write waits for a key that someone's open transaction holds, before it is split. */
const KEY_WAIT = '25ms';

type Reply = [announcements: string[], keyHolders: string[]];

function keyOf({ uniqueKey, debounceKey }: NewJob): string | undefined {
  if (uniqueKey !== undefined) return `u${uniqueKey}`;
  return debounceKey === undefined ? undefined : `d${debounceKey}`;
}

/** Whether two jobs can be in one group. Jobs of one kind share their backoff object, so identity is enough. */
const alike = (one: NewJob, other: NewJob): boolean =>
  one.queue === other.queue &&
  one.name === other.name &&
  one.priority === other.priority &&
  one.maxAttempts === other.maxAttempts &&
  one.attemptsMade === other.attemptsMade &&
  one.backoff === other.backoff &&
  one.delayMs === other.delayMs &&
  one.runAt === other.runAt;

/** How many recent groups a job is compared with. It keeps a batch of all-different jobs linear. */
const GROUP_SEARCH_DEPTH = 16;

/** Jobs in the form that `add_jobs` reads. */
export class JobBatch {
  readonly keyed: NewJob[] = [];
  private readonly encoded: string;

  constructor(private readonly jobs: readonly NewJob[]) {
    const groups: [NewJob, ...NewJob[]][] = [];
    for (const job of jobs) {
      if (keyOf(job) !== undefined) {
        this.keyed.push(job);
        continue;
      }
      const last = groups.at(-1);
      const group =
        last && alike(last[0], job) ? last : groups.slice(-GROUP_SEARCH_DEPTH).find(([first]) => alike(first, job));
      if (group) group.push(job);
      else groups.push([job]);
    }
    // Taking keys in one order keeps concurrent batches from waiting on each other in a circle.
    this.keyed.sort((one, other) => compare(`${one.queue}:${keyOf(one)}`, `${other.queue}:${keyOf(other)}`));
    this.encoded = [...groups, ...this.keyed.map((job): [NewJob] => [job])].map(encodeGroup).join(RECORD);
  }

  /** With no `sender`, every listener heeds the announcements, this process's included. */
  call(db: Database, { sender = '', idsMayExist = false, keyWait = null as string | null } = {}): Statement {
    return sql`${db.schema}.add_jobs(${this.encoded}, ${sender}, ${idsMayExist}, ${keyWait})`;
  }

  idsFrom([, keyHolders]: Reply): string[] {
    if (this.keyed.length === 0) return this.jobs.map(({ id }) => id);
    const holders = new Map(this.keyed.map((job, index) => [job, keyHolders[index]]));
    return this.jobs.map((job) => holders.get(job) ?? job.id);
  }
}

const compare = (one: string, other: string): number => Number(one > other) - Number(one < other);

function encodeGroup(group: readonly [NewJob, ...NewJob[]]): string {
  const [first] = group;
  return [
    first.queue,
    first.name,
    first.priority,
    first.maxAttempts,
    first.attemptsMade,
    first.backoff && JSON.stringify(first.backoff),
    first.delayMs,
    first.runAt && first.runAt * 1000,
    keyOf(first),
    group.map(({ id }) => id).join(','),
    group.map(({ payload }) => payload).join(LINE),
    group.some(({ notes }) => notes) ? group.map(({ notes }) => notes).join(LINE) : '',
  ].join(FIELD);
}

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
    const reply: Reply = JSON.parse(await db.text(sql`select ${call} as value`, timeLeftMs));
    lanes.heed(reply[0]);
    return batch.idsFrom(reply);
  } catch (error) {
    const failure = error as DatabaseCallError;
    const state = failure.sqlState;
    if (state === SQL_STATE.uniqueViolation && !idsMayExist) return addJobs(db, lanes, jobs, deadline, true);
    const someKeyIsHeld = state === SQL_STATE.lockNotAvailable && new Set(jobs.map(keyOf)).size > 1;
    const someJobIsBad = failure.aboutSomeRow && jobs.length > 1;
    if (!someKeyIsHeld && !someJobIsBad) return jobs.map(() => failure);
    const middle = jobs.length >> 1;
    const firstHalf = await addJobs(db, lanes, jobs.slice(0, middle), deadline, idsMayExist);
    return [...firstHalf, ...(await addJobs(db, lanes, jobs.slice(middle), deadline, idsMayExist))];
  }
}

/** The announcements go out when the caller commits, and not at all after a rollback. */
export async function addJobsInTransaction(
  db: Database,
  jobs: readonly NewJob[],
  transaction: QueueTransaction,
): Promise<string[]> {
  const batch = new JobBatch(jobs);
  return batch.idsFrom(JSON.parse(await runInTransaction(transaction, sql`select ${batch.call(db)} as value`)));
}
