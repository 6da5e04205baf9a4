import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { freePort } from '../../../tooling/servers/index.js';
import { until } from './scene.js';
import { machineTime, Task } from './tasks.js';

export const snapshotOf = (queue) => queue.createPlatformStatusSnapshot();

/** The verdict on each store, such as `{ redis: 'fail', database: 'pass' }`. */
export const checksOf = (queue) =>
  Object.fromEntries(snapshotOf(queue).health.checks.map(({ name, status }) => [name, status]));

export const untilLive = (driver: string, ...queues) =>
  until(() => expect(queues.map((queue) => snapshotOf(queue).details.driver)).toEqual(queues.map(() => driver)));

/** Ways to spoil a scene's Redis. Each resolves with the function that mends it. */
export const redisFaults = {
  async killed({ server }) {
    await server.kill();
    return () => server.restart();
  },
  async silent({ proxy }) {
    proxy.swallow();
    return () => proxy.restore();
  },
  async full({ admin }) {
    await admin.config('SET', 'maxmemory', 1);
    return () => admin.config('SET', 'maxmemory', 0);
  },
  async 'read-only'({ admin }) {
    await admin.replicaof('127.0.0.1', await freePort());
    return () => admin.replicaof('NO', 'ONE');
  },
  async evicting({ admin }) {
    await admin.config('SET', 'maxmemory', '1gb', 'maxmemory-policy', 'allkeys-lru');
    return () => admin.config('SET', 'maxmemory-policy', 'noeviction');
  },
};

/** Enqueues `perTick` jobs every 10 ms, without waiting for answers. Each one's label is the time of its call. */
export function startLoad(scene, queue, perTick = 1) {
  const calls = [];
  let running = true;
  void (async () => {
    for (; running; await sleep(10)) {
      for (let index = 0; index < perTick; index++) calls.push(queue.enqueue(new Task(machineTime())).catch((e) => e));
    }
  })();
  /** Resolves with every call's id, and fails the test if one was rejected. */
  async function stop(): Promise<string[]> {
    running = false;
    const answers = await Promise.all(calls);
    expect(answers.filter((answer) => answer instanceof Error).map(({ message }) => message)).toEqual([]);
    return answers;
  }
  scene.defer(() => {
    running = false;
  });
  return { stop };
}
