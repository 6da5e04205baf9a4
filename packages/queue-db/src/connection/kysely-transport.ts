import type { CompiledQuery } from 'kysely';
import type { Transport } from './transport.js';

/** The part of a Kysely instance or transaction that the queue uses. Any table types and any plugins will do. */
export interface KyselyInstance {
  readonly isTransaction: boolean;
  withoutPlugins(): unknown;
}

interface PlainKysely {
  executeQuery(query: CompiledQuery): Promise<{ rows: unknown[] }>;
  connection(): { execute<Value>(use: (db: PlainKysely) => Promise<Value>): Promise<Value> };
}

export const withoutPlugins = (db: KyselyInstance): PlainKysely => db.withoutPlugins() as PlainKysely;

/** Runs queries on a lent Kysely instance. Kysely exposes neither sockets nor notifications, so this one cannot listen. */
export function kyselyTransport(lent: KyselyInstance): Transport {
  const db = withoutPlugins(lent);
  return {
    run: (query, call) =>
      db.connection().execute(async (connection) => {
        call.begin();
        return (await connection.executeQuery(query)).rows;
      }),
    close: async () => undefined,
  };
}
