import { pause, retryDelayMs, STORE_CALL_TIMEOUT_MS } from '@fluojs/queue/driver';
import pg from 'pg';
import type { NotificationHandlers } from './transport.js';

/** A listening connection sends nothing by itself, so it would never notice that the network has gone silent. */
const HEARTBEAT_MS = 5000;

/** Keeps one connection listening on `channel`, reconnecting as needed, until `signal` aborts. */
export async function listen(
  config: pg.ClientConfig,
  channel: string,
  handlers: NotificationHandlers,
  signal: AbortSignal,
): Promise<void> {
  for (let failures = 1; !signal.aborted; failures++) {
    const client = new pg.Client({
      ...config,
      connectionTimeoutMillis: STORE_CALL_TIMEOUT_MS,
      query_timeout: STORE_CALL_TIMEOUT_MS,
    });
    const ended = new AbortController();
    const end = (): void => {
      ended.abort();
      client.connection.stream.destroy();
    };
    signal.addEventListener('abort', end);
    client.on('error', end).on('notification', ({ payload }) => handlers.onMessage(payload ?? ''));
    try {
      await client.connect();
      await client.query(`listen ${client.escapeIdentifier(channel)}`);
      failures = 1;
      handlers.onListening();
      while (!ended.signal.aborted) {
        await pause(HEARTBEAT_MS, ended.signal);
        await client.query('select');
      }
    } catch {
      // Polling covers the gap, and the store's monitor reports the outage.
    }
    end();
    signal.removeEventListener('abort', end);
    await pause(retryDelayMs(failures), signal);
  }
}
