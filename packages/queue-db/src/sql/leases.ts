import { type ClaimedJob, groupBy, type LeaseResult, type Outcome, type QueueDriver } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { LaneWatcher } from '../claiming/lane-watcher.js';
import type { Database } from '../connection/database.js';
import type { DatabaseCallError } from '../connection/errors.js';
import { FIELD, LINE } from '../connection/statement.js';
import { inHalves } from './halves.js';

type SettleReply = [announcements: string[], lostDeletions: string[], heldPositions: number[]];

const isDeletion = (outcome: Outcome): boolean => outcome.kind === 'completed' && !outcome.keep;

export async function renewLeases(db: Database, jobs: readonly ClaimedJob[], leaseMs: number): Promise<LeaseResult[]> {
  const call = sql`${db.schema}.renew_leases(${jobs.map(({ id }) => id)}, ${jobs.map(({ lease }) => lease)}, ${leaseMs})`;
  try {
    const held = new Set<number>(JSON.parse(await db.text(sql`select ${call} as value`)));
    return jobs.map((_, index) => (held.has(index + 1) ? 'done' : 'lost'));
  } catch {
    return jobs.map(() => 'failed');
  }
}

export function annotateJob(
  db: Database,
  { id, lease }: ClaimedJob,
  { progress, finalRun }: Parameters<QueueDriver['annotate']>[1],
): Promise<LeaseResult> {
  const update = sql`
    update ${db.schema}.jobs
    set progress = coalesce(${progress ?? null}, progress), final_run = final_run or ${finalRun ?? false}
    where id = ${id} and lease = ${lease}
    returning 'done' as value`;
  return db.text(update).then(
    (value) => (value ? 'done' : 'lost'),
    () => 'failed',
  );
}

/** Settles a batch in one statement. If some outcome spoils it, the batch is halved so that the others get through. */
export async function settleJobs(
  db: Database,
  lanes: LaneWatcher,
  outcomes: readonly Outcome[],
): Promise<LeaseResult[]> {
  const deletions: ClaimedJob[] = [];
  const comebacks: object[] = [];
  const endings: object[] = [];
  outcomes.forEach((outcome, position) => {
    if (isDeletion(outcome)) deletions.push(outcome.job);
    else (outcome.kind === 'retry' || outcome.kind === 'released' ? comebacks : endings).push(toRow(outcome, position));
  });
  const deletionLines = [...groupBy(deletions, ({ lease }) => lease)].map(
    ([lease, jobs]) => `${lease}${FIELD}{${jobs.map(({ id }) => id).join(',')}}`,
  );
  const json = (rows: readonly object[]) => sql`${rows.length > 0 ? JSON.stringify(rows) : null}::text::json`;
  const call = sql`${db.schema}.settle_jobs(${deletionLines.join(LINE)}, ${json(comebacks)}, ${json(endings)}, ${lanes.sender})`;

  try {
    const [announcements, lostDeletions, heldPositions]: SettleReply = JSON.parse(
      await db.text(sql`select ${call} as value`),
    );
    lanes.heed(announcements);
    const lost = new Set(lostDeletions);
    const held = new Set(heldPositions);
    return outcomes.map((outcome, position) => {
      if (!isDeletion(outcome)) return held.has(position) ? 'done' : 'lost';
      return lost.size > 0 && lost.has(`${outcome.job.lease}:${outcome.job.id}`) ? 'lost' : 'done';
    });
  } catch (error) {
    const { aboutSomeRow } = error as DatabaseCallError;
    if (!aboutSomeRow || outcomes.length === 1) return outcomes.map(() => 'failed');
    return inHalves(outcomes, (half) => settleJobs(db, lanes, half));
  }
}

function toRow(outcome: Outcome, position: number): object {
  const { id, lease, attemptsMade } = outcome.job;
  const failure = 'failure' in outcome ? outcome.failure : undefined;
  const row = { position, id, lease, error_message: failure?.message, error_stack: failure?.stack };
  switch (outcome.kind) {
    case 'released':
      // With no delay the job keeps its due time, and so its place in line.
      return { ...row, attempts_made: attemptsMade, delay_ms: outcome.delayMs || undefined };
    case 'retry':
      return { ...row, attempts_made: attemptsMade + 1, delay_ms: outcome.delayMs };
    case 'completed':
      return { ...row, attempts_made: attemptsMade + 1, state: 'completed', result: outcome.result };
    case 'dead':
      return { ...row, attempts_made: outcome.attemptsMade, state: 'dead' };
  }
}
