import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { available } from '../../../../tooling/servers/for-tests.js';
import { eventually, fail, onSharedRedis } from './support.js';

describe.runIf(available('redis'))('debounce on Redis', () => {
  it('runs every last payload that arrives around the due time, under the id returned', async () => {
    const { start } = onSharedRedis();
    const ran = new Map();
    await start({ save: (payload, { id }) => ran.set(id, payload) }, {}, { concurrency: 20 });
    const queue = await start();

    const lastIds = [];
    const race = async (key: number) => {
      const options = { debounce: { key: `doc:{${key}} é`, ms: 20 } };
      await queue.port.enqueue('save', 'save', 'first', options);
      await sleep(15 + (key % 10));
      lastIds.push(await queue.port.enqueue('save', 'save', 'last', options));
    };
    for (let round = 0; round < 15; round++) {
      await Promise.all(Array.from({ length: 20 }, (_, index) => race(round * 20 + index)));
    }

    await eventually(() => queue.health()).toMatchObject({ depth: 0 });
    expect(lastIds.map((id) => ran.get(id))).toEqual(Array(300).fill('last'));
  });

  it('leaves alone a job that is delayed for a retry', async () => {
    const queue = await onSharedRedis().start({ save: fail });
    const retried = { attempts: 2, backoff: { delayMs: 60_000 } };
    const first = await queue.port.enqueue('save', 'save', 1, { ...retried, debounce: { key: 'doc', ms: 1 } });
    await eventually(() => queue.getJob('save', first)).toMatchObject({ state: 'delayed', attemptsMade: 1 });

    const second = await queue.port.enqueue('save', 'save', 2, { debounce: { key: 'doc', ms: 60_000 } });
    const { jobs } = await queue.listJobs('save', { state: 'delayed' });
    expect(jobs.map((job) => job.id)).toEqual([first, second]);
  });
});
