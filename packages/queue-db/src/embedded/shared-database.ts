import { setImmediate as nextTurn } from 'node:timers/promises';
import type { PGlite } from '@electric-sql/pglite';
import type { EmbeddedDatabase } from './data-dir.js';

/** PGlite has no autovacuum and no checkpointer, so without this its files would grow with every job. */
const TIDY_INTERVAL_MS = 30_000;

/** One embedded database, open for as long as any queue in the process uses it. Its single connection is used in turn. */
export class SharedDatabase {
  private readonly users = new Set<object>();
  private database: EmbeddedDatabase | undefined;
  private lastTurn: Promise<unknown> = Promise.resolve();
  private tidyTimer: NodeJS.Timeout | undefined;

  join(user: object, open: () => Promise<EmbeddedDatabase>): Promise<void> {
    this.users.add(user);
    return this.inTurn(async () => {
      if (this.database || !this.users.has(user)) return;
      this.database = await open();
      this.tidyTimer = setInterval(() => this.tidy(), TIDY_INTERVAL_MS).unref();
    });
  }

  leave(user: object): Promise<void> {
    this.users.delete(user);
    return this.inTurn(async () => {
      const { database } = this;
      if (this.users.size > 0 || !database) return;
      this.database = undefined;
      clearInterval(this.tidyTimer);
      await database.close();
    });
  }

  use<Value>(work: (pglite: PGlite) => Promise<Value>): Promise<Value> {
    return this.inTurn(() => {
      if (!this.database) throw new Error('the embedded database is not open');
      return work(this.database.pglite);
    });
  }

  /** PGlite answers on microtasks, so without a turn of the event loop between calls a busy queue starves every timer. */
  private inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const result = this.lastTurn.then(() => nextTurn()).then(work);
    this.lastTurn = result.catch(() => undefined);
    return result;
  }

  private tidy(): void {
    for (const chore of ['vacuum (analyze, skip_database_stats)', 'checkpoint']) {
      this.use((pglite) => pglite.query(chore)).catch(() => undefined);
    }
  }
}
