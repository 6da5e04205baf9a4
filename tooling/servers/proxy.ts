import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort, HOST } from './ports.js';
import type { Server } from './server-process.js';

/** A loopback TCP proxy that can misbehave as a network does. While killed, it refuses connections. */
export interface TcpProxy extends Server {
  /** The given server URL, pointed at the proxy. */
  route(serverUrl: string): string;
  /**
   * Silently drops traffic on open and new connections: all of it, or only the server's `'replies'`. A connection
   * that has lost bytes stays silent for good, since the rest of its stream would make no sense.
   */
  swallow(what?: 'all' | 'replies'): void;
  /** Closes every open connection. New ones are still accepted. */
  cut(): void;
  /** Holds traffic for `ms` in each direction, so a round trip grows by twice that. */
  delay(ms: number): void;
  /** Ends swallowing and delay. */
  restore(): void;
}

/** Starts a proxy to a port on loopback. */
export async function startProxy(targetPort: number): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  let swallowing: 'all' | 'replies' | undefined;
  let delayMs = 0;

  function relay(from: Socket, to: Socket, isSwallowed: () => boolean): void {
    let hasLostBytes = false;
    let inOrder: Promise<unknown> = Promise.resolve();
    const pass = (deliver: () => void) => {
      hasLostBytes ||= isSwallowed();
      if (hasLostBytes) return;
      const due = delayMs > 0 && new Promise((resolve) => setTimeout(resolve, delayMs));
      inOrder = inOrder.then(() => due).then(deliver);
    };
    sockets.add(from);
    from.on('data', (chunk) => pass(() => to.write(chunk)));
    // 'close' follows every error and is what gets passed on.
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      pass(() => to.end());
    });
  }

  const listener = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: HOST, port: targetPort, noDelay: true });
    relay(client, upstream, () => swallowing === 'all');
    relay(upstream, client, () => swallowing !== undefined);
  });
  const port = await freePort();

  function cut(): void {
    for (const socket of sockets) socket.destroy();
  }

  async function kill(): Promise<void> {
    const closed = new Promise((resolve) => listener.close(resolve));
    cut();
    await closed;
  }

  async function listen(): Promise<void> {
    await once(listener.listen(port, HOST), 'listening');
  }

  await listen();
  return {
    url: `tcp://${HOST}:${port}`,
    port,
    route: (serverUrl) => Object.assign(new URL(serverUrl), { port: String(port) }).href,
    swallow(what = 'all') {
      swallowing = what;
    },
    cut,
    delay(ms) {
      delayMs = ms;
    },
    restore() {
      swallowing = undefined;
      delayMs = 0;
    },
    kill,
    restart: () => kill().then(listen),
    stop: kill,
  };
}
