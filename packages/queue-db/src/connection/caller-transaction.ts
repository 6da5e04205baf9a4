import { InvalidOptionError, type QueueTransaction } from '@fluojs/queue/driver';
import { type KyselyInstance, withoutPlugins } from './kysely-transport.js';
import { compile, resultOf, type Statement } from './statement.js';

/** Runs a statement in the caller's transaction, under the caller's own timeouts. Errors are the database's, untouched. */
export async function runInTransaction(transaction: QueueTransaction, statement: Statement): Promise<string> {
  // Either of these would commit the job at once, and a rollback would not take it back.
  if ('isTransaction' in transaction ? !transaction.isTransaction : 'totalCount' in transaction) {
    throw new InvalidOptionError(
      'enqueue: transaction must be a Kysely transaction or a pg client, but got a whole Kysely instance or pool',
    );
  }
  const query = compile(statement);
  const result =
    'isTransaction' in transaction
      ? await withoutPlugins(transaction as KyselyInstance).executeQuery(query)
      : ((await transaction.query(query.sql, [...query.parameters])) as { rows: unknown[] });
  return resultOf(result.rows);
}
