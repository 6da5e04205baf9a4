import type { NewJob } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import { FIELD, LINE, RECORD, type Statement } from '../connection/statement.js';

export function keyOf({ uniqueKey, debounceKey }: NewJob): string | undefined {
  if (uniqueKey !== undefined) return `u${uniqueKey}`;
  return debounceKey === undefined ? undefined : `d${debounceKey}`;
}

const sameBackoff = ({ backoff: one }: NewJob, { backoff: other }: NewJob): boolean =>
  one === other ||
  (one?.type === other?.type &&
    one?.delayMs === other?.delayMs &&
    one?.maxDelayMs === other?.maxDelayMs &&
    one?.jitter === other?.jitter);

/** Whether two jobs can be in one group. */
const alike = (one: NewJob, other: NewJob): boolean =>
  one.queue === other.queue &&
  one.name === other.name &&
  one.priority === other.priority &&
  one.maxAttempts === other.maxAttempts &&
  one.attemptsMade === other.attemptsMade &&
  sameBackoff(one, other) &&
  one.delayMs === other.delayMs &&
  one.runAt === other.runAt;

/** How many recent groups a job is compared with. It keeps a batch of all-different jobs linear. */
const GROUP_SEARCH_DEPTH = 16;

/** Jobs in the form that `add_group` and `add_jobs` read. */
export class JobBatch {
  readonly keyed: NewJob[] = [];
  private readonly groups: unknown[][];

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
    this.groups = [...groups, ...this.keyed.map((job): [NewJob] => [job])].map(fieldsOf);
  }

  /** With no `sender`, every listener heeds the announcements, this process's included. */
  call(db: Database, { sender = '', idsMayExist = false, keyWait = null as string | null } = {}): Statement {
    const [only, ...others] = this.groups;
    if (only && others.length === 0 && this.keyed.length === 0) {
      return sql`${db.schema}.add_group(${sql.join([...only, sender, idsMayExist])})`;
    }
    const batch = this.groups.map((fields) => fields.join(FIELD)).join(RECORD);
    return sql`${db.schema}.add_jobs(${batch}, ${sender}, ${idsMayExist}, ${keyWait})`;
  }

  /** `lines` are the call's result, one per group. */
  idsFrom(lines: readonly string[]): string[] {
    if (this.keyed.length === 0) return this.jobs.map(({ id }) => id);
    const keyedLines = lines.slice(-this.keyed.length);
    const holders = new Map(this.keyed.map((job, index) => [job, keyedLines[index]?.split(':').at(-1)]));
    return this.jobs.map((job) => holders.get(job) ?? job.id);
  }
}

const compare = (one: string, other: string): number => Number(one > other) - Number(one < other);

/** The group's arguments to `add_group`. */
function fieldsOf(group: readonly [NewJob, ...NewJob[]]): unknown[] {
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
    group.some(({ notes }) => notes) ? group.map(({ notes }) => notes).join(LINE) : undefined,
  ].map((field) => field ?? null);
}
