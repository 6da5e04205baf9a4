import { readSettings } from '../../support/child.js';
import { createTaskQueue, type Settings, Task } from './tasks.js';

const { clockOffsetMs = 0, ...settings } = readSettings<Settings & { clockOffsetMs?: number }>();

if (clockOffsetMs) {
  const trueNow = Date.now;
  Date.now = () => trueNow() + clockOffsetMs;
  globalThis.Date = new Proxy(Date, {
    construct: (target, args) => Reflect.construct(target, args.length > 0 ? args : [Date.now()]),
  });
}

const queue = createTaskQueue(settings);
process.once('SIGTERM', () => queue.stop());
process.on('message', async ({ label, script, options }) => {
  process.send?.(await queue.enqueue(new Task(label, script), options));
});
await queue.start();
process.send?.('started');
