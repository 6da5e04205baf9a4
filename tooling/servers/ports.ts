import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

/** Every server binds to this address and no other. */
export const HOST = '127.0.0.1';

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer().on('error', () => resolve(false));
    probe.listen(port, HOST, () => probe.close(() => resolve(true)));
  });
}

/**
 * A loopback port that nothing listens on. It lies below the range the kernel gives to outgoing connections, so that
 * no client can take it while its server is down.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    if (await isFree(port)) return port;
  }
}
