import type { JobJson, JobsOptions } from 'bullmq';
import type { ClaimedJob, JobData, JobState, NewJob, StoredJob } from '../driver/records.js';
import type { Backoff } from '../jobs/backoff.js';
import type { JobFailure } from '../jobs/failure.js';

/** BullMQ runs a job with priority 0 before all others, so ours, -100 to 100, are stored as 1 to 201. */
const PRIORITY_SHIFT = 101;

const UNIQUE = 'unique:';
const DEBOUNCE = 'debounce:';

/** The score of a delayed job is its due time in milliseconds times this, plus its place within that millisecond. */
const DELAYED_SCORE_SCALE = 4096;

/** Our field of the job hash for the final-run mark. */
export const FINAL_RUN_FIELD = 'fluoFinalRun';

/** Our field of the job hash for when a retried or replayed job is due, which BullMQ forgets once it is. */
export const DUE_AT_FIELD = 'fluoDueAt';

/** What BullMQ has no option for. It is stored as JSON text, since BullMQ's Lua would damage an object. */
interface Extras {
  readonly notes?: string | undefined;
  readonly backoff?: Backoff | undefined;
  /** Attempts made in another store. BullMQ always counts from zero, so `attempts` is lower by this many. */
  readonly priorAttempts?: number | undefined;
}

interface StoredOptions {
  readonly attempts?: number;
  readonly backoff?: { readonly type?: string; readonly delay?: number };
  readonly delay?: number;
  fluo?: string | undefined;
}

/** A job's hash. Any field may be missing, since other programs write jobs too. */
export type JobHash = Partial<Record<string, string>>;

/** A claim, with what the driver must remember until it is settled. */
export interface HeldJob extends ClaimedJob {
  readonly priorAttempts: number;
  hasFinalRunMark: boolean;
}

export const dueTimeOfScore = (score: string): number => Math.floor(Number(score) / DELAYED_SCORE_SCALE);

/** The highest score of a delayed job that is due now. */
export const dueScore = (): number => (Date.now() + 1) * DELAYED_SCORE_SCALE - 1;

export const debounceId = (key: string): string => DEBOUNCE + key;

/** BullMQ stores `null` for a job with no result. A space, which JSON ignores, tells a result of `null` apart. */
export const toReturnValue = (result: string | undefined): string => (result === 'null' ? 'null ' : (result ?? 'null'));

/** The part of a BullMQ job that adding it reads. A plain BullMQ worker can run and retry the result. */
export function toBullJob(job: NewJob, now: number): JobJson {
  const { backoff, uniqueKey, debounceKey } = job;
  const delay = job.delayMs ?? (job.runAt === undefined ? 0 : job.runAt - now);
  const opts: JobsOptions & Pick<StoredOptions, 'fluo'> = {
    attempts: Math.max(job.maxAttempts - job.attemptsMade, 1),
    priority: job.priority + PRIORITY_SHIFT,
  };
  if (backoff) opts.backoff = { type: backoff.type, delay: backoff.delayMs };
  if (delay > 0) opts.delay = delay;
  if (debounceKey !== undefined) opts.deduplication = { id: debounceId(debounceKey), replace: true };
  else if (uniqueKey !== undefined) opts.deduplication = { id: UNIQUE + uniqueKey };
  const fluo = writeExtras({
    notes: job.notes,
    backoff: backoff?.maxDelayMs === undefined && backoff?.jitter === undefined ? undefined : backoff,
    priorAttempts: job.attemptsMade || undefined,
  });
  if (fluo) opts.fluo = fluo;
  return {
    name: job.name,
    data: job.payload,
    opts,
    // Lua is slow to print a number of this size, and BullMQ's scripts take text as well.
    timestamp: String(now) as unknown,
    deduplicationId: opts.deduplication?.id,
  } as JobJson;
}

/** A dead job's stored options, with all of its attempts given back and without its key. */
export function optionsForReplay(stored: string | null): string {
  const options = readObject<StoredOptions>(stored);
  const { priorAttempts = 0, ...extras } = readObject<Extras>(options.fluo);
  const attempts = (options.attempts || 1) + priorAttempts;
  return JSON.stringify({ ...options, attempts, de: undefined, fluo: writeExtras(extras) });
}

export function failureFields({ message, stack }: JobFailure): Record<string, string> {
  return { failedReason: message, stacktrace: JSON.stringify(stack === undefined ? [] : [stack]) };
}

/** Turns a script's flat list of fields and values into an object. */
export function toHash(fields: readonly string[]): JobHash {
  const hash: JobHash = {};
  for (let index = 0; index < fields.length; index += 2) hash[fields[index] as string] = fields[index + 1];
  return hash;
}

export function toHeldJob(queue: string, id: string, hash: JobHash, lease: string): HeldJob {
  const finalRunCrashed = hash[FINAL_RUN_FIELD] !== undefined;
  const claim = { lease, crashes: Number(hash.stc ?? 0), finalRunCrashed, hasFinalRunMark: finalRunCrashed };
  return Object.assign(toJobData(queue, id, hash), claim);
}

/** `delayedScore` is given for a job in the delayed set. */
export function toStoredJob(
  queue: string,
  id: string,
  hash: JobHash,
  state: JobState,
  delayedScore?: string,
): StoredJob {
  const { priorAttempts: _, ...job } = toJobData(queue, id, hash);
  const { failedReason, finishedOn, returnvalue } = hash;
  const stack = Object.values(readObject<string[]>(hash.stacktrace)).at(-1);
  return {
    ...job,
    state,
    createdAt: Number(hash.timestamp),
    runAt: delayedScore ? dueTimeOfScore(delayedScore) : dueTimeOf(hash),
    finishedAt: finishedOn === undefined ? undefined : Number(finishedOn),
    progress: hash.progress,
    result: returnvalue === 'null' ? undefined : returnvalue?.trimEnd(),
    failure: failedReason === undefined ? undefined : { message: failedReason, stack },
  };
}

/** When a job that is not in the delayed set became due. */
export function dueTimeOf(hash: JobHash): number {
  return Number(hash[DUE_AT_FIELD] ?? Number(hash.timestamp) + (readObject<StoredOptions>(hash.opts).delay ?? 0));
}

function toJobData(queue: string, id: string, hash: JobHash): JobData & Pick<HeldJob, 'priorAttempts'> {
  const options = readObject<StoredOptions>(hash.opts);
  const { notes, backoff = toBackoff(options), priorAttempts = 0 } = readObject<Extras>(options.fluo);
  return {
    id,
    queue,
    name: hash.name ?? '',
    payload: hash.data || '{}',
    notes,
    priority: Math.min((Number(hash.priority) || PRIORITY_SHIFT) - PRIORITY_SHIFT, 100),
    maxAttempts: (options.attempts || 1) + priorAttempts,
    attemptsMade: Number(hash.atm ?? 0) + priorAttempts,
    backoff,
    uniqueKey: hash.deid?.startsWith(UNIQUE) ? hash.deid.slice(UNIQUE.length) : undefined,
    priorAttempts,
  };
}

/** A custom strategy lives in some other program's worker, so here it counts as fixed. */
function toBackoff({ backoff }: StoredOptions): Backoff | undefined {
  if (!backoff) return undefined;
  return { type: backoff.type === 'exponential' ? 'exponential' : 'fixed', delayMs: backoff.delay ?? 0 };
}

function writeExtras(extras: Extras): string | undefined {
  return (extras.notes ?? extras.backoff ?? extras.priorAttempts) === undefined ? undefined : JSON.stringify(extras);
}

/** Damaged text reads as an empty object, so that one bad job cannot stop its queue. */
export function readObject<Shape>(json: string | null | undefined): Partial<Shape> {
  try {
    return json ? Object(JSON.parse(json)) : {};
  } catch {
    return {};
  }
}
