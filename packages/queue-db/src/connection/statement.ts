import {
  type CompiledQuery,
  DummyDriver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type RawBuilder,
} from 'kysely';

/**
 * A statement that gives at most one row, with one text column named `value`. Text is the one type that an
 * application's own parsers, plugins, time zone and date style leave alone, and a batch travels fastest as one value.
 */
export type Statement = RawBuilder<unknown>;

/** Compiles and never connects, so that no plugin of the application's touches the SQL. */
const compiler = new Kysely<unknown>({
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  },
});

export const compile = (statement: Statement): CompiledQuery => statement.compile(compiler);

export const resultOf = (rows: readonly unknown[]): string =>
  (rows[0] as { value?: string | null } | undefined)?.value ?? '';

// JSON escapes every control character, and names and keys may hold none, so these never occur inside a value.
export const RECORD = '\x1e';
export const FIELD = '\x1f';
export const LINE = '\n';
