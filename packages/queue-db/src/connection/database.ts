import { STORE_CALL_TIMEOUT_MS, withDeadline } from '@fluojs/queue/driver';
import { type CompiledQuery, sql } from 'kysely';
import { DatabaseCallError, SQL_STATE, sqlStateOf } from './errors.js';
import { compile, resultOf, type Statement } from './statement.js';
import type { Transport } from './transport.js';

/** The queue's schema behind a transport. Every query gets a deadline, and fails with a `StoreError` that says how far it got. */
export class Database {
  /** The schema's name, quoted. Every object is qualified, so `search_path` does not matter. */
  readonly schema: Statement;
  private readonly inFlight = new Set<(reason: string) => void>();
  private closed = false;

  constructor(
    readonly transport: Transport,
    readonly schemaName: string,
  ) {
    this.schema = sql.id(schemaName);
  }

  async text(statement: Statement, timeoutMs = STORE_CALL_TIMEOUT_MS): Promise<string> {
    const query = compile(statement);
    const deadline = performance.now() + timeoutMs;
    for (let timeLeftMs = timeoutMs; ; ) {
      try {
        return resultOf(await this.run(query, timeLeftMs));
      } catch (error) {
        // A lent connection may default to a stricter isolation level, under which conflicts are routine.
        const state = sqlStateOf(error);
        timeLeftMs = deadline - performance.now();
        if ((state !== SQL_STATE.serializationFailure && state !== SQL_STATE.deadlock) || timeLeftMs <= 0) throw error;
      }
    }
  }

  /** `expression` is any SQL value, of type `json` or one that converts to it. */
  async json<Value>(expression: Statement, timeoutMs?: number): Promise<Value> {
    return JSON.parse((await this.text(sql`select to_json((${expression}))::text as value`, timeoutMs)) || 'null');
  }

  /** The rows of `query`, as objects. Null columns are left out. */
  rows<Row>(query: Statement): Promise<Row[]> {
    return this.json(sql`select coalesce(json_strip_nulls(json_agg(found)), '[]') from (${query}) found`);
  }

  close(): Promise<void> {
    this.closed = true;
    for (const giveUp of this.inFlight) giveUp('the queue has closed its connections');
    return this.transport.close();
  }

  private run(query: CompiledQuery, timeoutMs: number): Promise<readonly unknown[]> {
    if (this.closed) return Promise.reject(new DatabaseCallError('the queue has closed its connections', false));
    let giveUp: (reason: string) => void;
    const answer = new Promise<readonly unknown[]>((resolve, reject) => {
      let sent = false;
      let cutOff: (() => void) | undefined;
      giveUp = (reason) => {
        this.inFlight.delete(giveUp);
        cutOff?.();
        reject(new DatabaseCallError(reason, sent));
      };
      this.inFlight.add(giveUp);
      const begin = (cutOffQuery?: () => void): void => {
        if (!this.inFlight.has(giveUp)) throw new Error('The call was given up before it was sent');
        sent = true;
        cutOff = cutOffQuery;
      };
      this.transport
        .run(query, { begin })
        .then(resolve, (error: unknown) => reject(new DatabaseCallError(error, sent)))
        .then(() => this.inFlight.delete(giveUp));
    });
    return withDeadline<readonly unknown[] | Promise<readonly unknown[]>>(answer, timeoutMs, () => {
      giveUp(`no answer within ${Math.round(timeoutMs)} ms`);
      return answer;
    }) as Promise<readonly unknown[]>;
  }
}
