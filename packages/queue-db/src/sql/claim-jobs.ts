import { type ClaimedJob, MAX_BATCH_BYTES, type Subscription } from '@fluojs/queue/driver';
import { sql } from 'kysely';
import type { Database } from '../connection/database.js';
import { FIELD, LINE, RECORD, type Statement } from '../connection/statement.js';

/** Where the next claim of one priority starts reading. `at` is in microseconds, by the database's clock. */
export interface Lane {
  readonly priority: number;
  readonly at: number;
  readonly id: string;
}

/** The id with which a lane starts at the first job of its time. */
export const FIRST_ID = '00000000-0000-0000-0000-000000000000';

interface Claim {
  readonly jobs: ClaimedJob[];
  /** The lanes that were asked about, as they stand now. Empty ones are left out. */
  readonly lanes: Lane[];
  readonly now: number;
  readonly limitedUntil: number | null;
}

type Header = [now: number, lease: string, limitedUntil: number | null, heads: ([at: number, id: string] | null)[]];

const ID_LENGTH = 36;

/** The call that claims from `lanes`. `readClaim` reads its result. */
export function claimCall(
  db: Database,
  { queue, names, rateLimiter, forwarding = false }: Subscription,
  lanes: readonly Lane[],
  limit: number,
  leaseMs: number,
): Statement {
  return sql`${db.schema}.claim_jobs(
    ${queue}, ${names}, ${lanes.map(({ priority }) => priority)}, ${lanes.map(({ at }) => at)}, ${lanes.map(({ id }) => id)},
    ${limit}, ${MAX_BATCH_BYTES}, ${leaseMs}, ${forwarding}, ${rateLimiter?.max ?? null}, ${rateLimiter?.duration ?? null}
  )`;
}

export function readClaim(reply: string, queue: string, lanes: readonly Lane[]): Claim {
  const [header = '', ...claimedLanes] = reply.split(RECORD);
  const [now, lease, limitedUntil, heads]: Header = JSON.parse(header);
  const jobs: ClaimedJob[] = [];
  for (const lines of claimedLanes) parseLane(lines, queue, lease, jobs);
  return {
    now,
    limitedUntil,
    jobs,
    lanes: lanes.flatMap((lane, index) => {
      const head = heads[index];
      if (head === undefined) return [lane];
      return head ? [{ priority: lane.priority, at: head[0], id: head[1] }] : [];
    }),
  };
}

/** Each line is an id, the job's other fields, and its payload. Neighbours mostly share the middle part, which is parsed once. */
function parseLane(reply: string, queue: string, lease: string, jobs: ClaimedJob[]): void {
  const priority = Number.parseInt(reply, 10);
  let fieldsText = '';
  let fields = parseFields(fieldsText);
  for (let start = reply.indexOf(LINE) + 1; start < reply.length; ) {
    const payloadStart = reply.indexOf(FIELD, start) + 1;
    const lineEnd = reply.indexOf(LINE, payloadStart);
    const end = lineEnd < 0 ? reply.length : lineEnd;
    const text = reply.slice(start + ID_LENGTH, payloadStart - 1);
    if (text !== fieldsText) fields = parseFields(text);
    fieldsText = text;
    jobs.push({
      id: reply.slice(start, start + ID_LENGTH),
      payload: reply.slice(payloadStart, end),
      queue,
      lease,
      name: fields.name,
      priority,
      attemptsMade: fields.attemptsMade,
      maxAttempts: fields.maxAttempts,
      crashes: fields.crashes,
      finalRunCrashed: fields.finalRunCrashed,
      backoff: fields.backoff,
      uniqueKey: fields.uniqueKey,
      notes: fields.notes,
    });
    start = end + 1;
  }
}

function parseFields(text: string): Omit<ClaimedJob, 'id' | 'payload' | 'queue' | 'lease' | 'priority'> {
  const [name = '', maxAttempts, backoff, attemptsMade = 0, crashes = 0, finalRun, key, notes] = text.split('\t');
  return {
    name,
    attemptsMade: Number(attemptsMade),
    maxAttempts: Number(maxAttempts),
    crashes: Number(crashes),
    finalRunCrashed: finalRun === 't',
    backoff: backoff ? JSON.parse(backoff) : undefined,
    uniqueKey: key || undefined,
    notes: notes || undefined,
  };
}

/** The lanes of each subscription, with the database's time. */
export async function surveyLanes(
  db: Database,
  subscriptions: readonly Subscription[],
): Promise<{ now: number; lanes: (Lane & { readonly subscription: number })[] }> {
  const wanted = JSON.stringify(subscriptions.map(({ queue, names }) => ({ queue, names })));
  const [now, lanes]: [number, [number, number, number, string][]] = JSON.parse(
    await db.text(sql`select ${db.schema}.survey_lanes(${wanted}::text::json) as value`),
  );
  return { now, lanes: lanes.map(([subscription, priority, at, id]) => ({ subscription, priority, at, id })) };
}
