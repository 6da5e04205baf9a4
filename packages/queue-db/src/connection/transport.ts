import type { CompiledQuery } from 'kysely';

/** One query's passage through a transport. */
export interface Call {
  /**
   * Must be called just before the query is sent, with a way to cut it off if there is one. It throws if the caller has
   * already been told that nothing was sent.
   */
  begin(cutOff?: () => void): void;
}

export interface NotificationHandlers {
  onMessage(payload: string): void;
  /** Listening has begun or resumed, and anything sent before was missed. */
  onListening(): void;
}

/** A way to reach a database: a pg pool, a Kysely instance, or PGlite. */
export interface Transport {
  /** Whatever must happen before the first query. It may be repeated after a failure. */
  open?(): Promise<void>;
  /** Runs one statement in a transaction of its own, and gives its rows. */
  run(query: CompiledQuery, call: Call): Promise<readonly unknown[]>;
  /** Listens until `signal` aborts. Without it, polling finds other processes' jobs. */
  listen?(channel: string, handlers: NotificationHandlers, signal: AbortSignal): void;
  /** Closes what the transport made itself, at once, and leaves what it was lent as it was. */
  close(): Promise<void>;
}
