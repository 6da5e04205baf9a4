import { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { STORE_CALL_TIMEOUT_MS } from '@fluojs/queue/driver';
import type { CompiledQuery } from 'kysely';
import pg from 'pg';
import { endsConnection, SQL_STATE, sqlStateOf } from './errors.js';
import { listen } from './listener.js';
import type { Call, NotificationHandlers, Transport } from './transport.js';

/** With the listening connection, a process uses at most six, however many queues it works. */
const POOL_SIZE = 5;

/** The part of a pg `Pool` that the queue uses. */
export interface PostgresPool {
  readonly options: object;
  connect(callback: (error: Error | undefined, client: PostgresPoolClient | undefined) => void): void;
  on(event: 'error', listener: () => void): unknown;
  off(event: 'error', listener: () => void): unknown;
}

interface PostgresPoolClient extends Pick<PostgresPool, 'on' | 'off'> {
  query(text: string, values: unknown[]): Promise<{ rows: unknown[] }>;
  release(discard?: boolean): void;
}

/** pg reports a dropped connection to the query that was using it, and also as an event that is fatal if unheard. */
const ignore = (): void => undefined;

/** Runs queries on a pg pool: its own, or one that it was lent and leaves open. */
export class PoolTransport implements Transport {
  private readonly pool: PostgresPool;
  private readonly ownPool: pg.Pool | undefined;
  private readonly sockets = new Set<Socket>();
  /** Its own listener, since a lent pool may be serving other queues. */
  private readonly onIdleError = (): void => undefined;

  constructor(source: string | PostgresPool) {
    if (typeof source === 'string') {
      this.ownPool = new pg.Pool({
        connectionString: source,
        max: POOL_SIZE,
        fallback_application_name: 'fluo-queue',
        connectionTimeoutMillis: STORE_CALL_TIMEOUT_MS,
        stream: () => this.createSocket(),
      });
    }
    this.pool = this.ownPool ?? (source as PostgresPool);
    this.pool.on('error', this.onIdleError);
  }

  async run(query: CompiledQuery, call: Call): Promise<readonly unknown[]> {
    const client = await this.acquire();
    let released = false;
    // pg destroys the socket of a client that is discarded in mid-query.
    const release = (discard: boolean): void => {
      if (released) return;
      released = true;
      if (!discard) client.off('error', ignore);
      client.release(discard);
    };
    try {
      call.begin(() => release(true));
      const { rows } = await client.query(query.sql, query.parameters as unknown[]);
      release(false);
      return rows;
    } catch (error) {
      // After a failover the old primary is read-only, and only a new connection finds the new one.
      const state = sqlStateOf(error);
      release(endsConnection(state) || state === SQL_STATE.readOnly);
      throw error;
    }
  }

  listen(channel: string, handlers: NotificationHandlers, signal: AbortSignal): void {
    // The listener has a connection of its own, so that a small lent pool loses none. The password is not enumerable.
    const { options } = this.pool;
    void listen({ ...options, password: (options as pg.PoolConfig).password }, channel, handlers, signal);
  }

  async close(): Promise<void> {
    if (!this.ownPool) {
      this.pool.off('error', this.onIdleError);
      return;
    }
    if (!this.ownPool.ending) void this.ownPool.end();
    // One turn lets idle connections say goodbye. Waiting for the reply would hang on a silent network.
    await nextTurn();
    for (const socket of this.sockets) socket.destroy();
  }

  /** The error can arrive in the same packet as the server's greeting, before a promise's continuation could listen. */
  private acquire(): Promise<PostgresPoolClient> {
    return new Promise((resolve, reject) => {
      this.pool.connect((error, client) => {
        if (error || !client) return reject(error);
        client.on('error', ignore);
        resolve(client);
      });
    });
  }

  private createSocket(): Socket {
    const socket = new Socket();
    this.sockets.add(socket);
    return socket.once('close', () => this.sockets.delete(socket));
  }
}
