import { messageOf, StoreError, type StoreFault } from '@fluojs/queue/driver';

export const SQL_STATE = {
  uniqueViolation: '23505',
  readOnly: '25006',
  serializationFailure: '40001',
  deadlock: '40P01',
  insufficientPrivilege: '42501',
  lockNotAvailable: '55P03',
} as const;

/** The SQLSTATE, if the server itself sent this error. */
export function sqlStateOf(error: unknown): string | undefined {
  if (error instanceof DatabaseCallError) return error.sqlState;
  const { code, severity } = Object(error) as { code?: unknown; severity?: unknown };
  return typeof code === 'string' && severity !== undefined ? code : undefined;
}

/** Whether the error is about the connection, rather than one statement on it. */
export const endsConnection = (sqlState: string | undefined): boolean =>
  sqlState === undefined || /^(08|57P)/.test(sqlState);

/** A failed query. The original is not kept as its cause, because its `detail` and `where` can quote whole rows. */
export class DatabaseCallError extends StoreError {
  readonly sqlState: string | undefined;

  constructor(error: unknown, sent: boolean) {
    const sqlState = sqlStateOf(error);
    super(sent ? faultOf(sqlState) : 'unreachable', `Postgres: ${messageOf(error)}`);
    this.sqlState = sqlState;
  }

  /** Whether a smaller batch might succeed. Classes 3F and 42 are about the schema or the role, and fail every row alike. */
  get aboutSomeRow(): boolean {
    return this.fault === 'rejected' && !/^(3F|42)/.test(this.sqlState ?? '');
  }
}

function faultOf(sqlState: string | undefined): StoreFault {
  // A connection can end after the commit and before the reply.
  if (endsConnection(sqlState)) return 'unanswered';
  // Read-only, a conflict, no resources, a lock, a cancelled statement or failing storage: all may pass.
  return /^(25|40|53|55|57|58)/.test(sqlState as string) ? 'unreachable' : 'rejected';
}
