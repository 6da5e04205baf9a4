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
  let failures = 0;
  const onListening = (): void => {
    failures = 0;
    handlers.onListening();
  };
  while (!signal.aborted) {
    // Polling covers the gap, and the store's monitor reports the outage.
    await listenUntilLost(config, channel, { ...handlers, onListening }, signal).catch(() => undefined);
    await pause(retryDelayMs(++failures), signal);
  }
}

async function listenUntilLost(
  config: pg.ClientConfig,
  channel: string,
  handlers: NotificationHandlers,
  signal: AbortSignal,
): Promise<void> {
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
    handlers.onListening();
    while (!ended.signal.aborted) {
      await pause(HEARTBEAT_MS, ended.signal);
      await client.query('select');
    }
  } finally {
    end();
    signal.removeEventListener('abort', end);
  }
}
