import { createQueue } from '@fluojs/queue/standalone';
import { serveDashboard } from '@fluojs/queue-console';
import { embeddedDriver } from '@fluojs/queue-db';
import { workers } from './shop.js';
import { sendTraffic } from './traffic.js';

const queue = createQueue({
  workers,
  database: embeddedDriver({ memory: true }),
  keepCompletedMs: 5 * 60_000,
  workerShutdownTimeoutMs: 0,
  // Jobs fail here on purpose, and the dashboard is the place to see them.
  logger: { log() {}, warn() {}, error() {} },
});
console.log('Starting embedded Postgres…');
await queue.start();

const interrupted = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort());
const dashboard = await serveDashboard(queue);
console.log(`Open ${dashboard.url}\nPress Ctrl-C to stop. Nothing is written to disk.`);

await sendTraffic(queue, interrupted.signal);
await dashboard.close();
await queue.stop();
