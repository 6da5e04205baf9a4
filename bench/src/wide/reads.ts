import assert from 'node:assert/strict';
import { withClient } from '../harness/client.js';
import { Ledger, now } from '../harness/ledger.js';
import { CONCURRENCY, fill, perSecond } from '../harness/load.js';
import { openOurs } from '../harness/ours.js';
import { QUEUE_NAME } from '../harness/probe.js';
import { median } from '../harness/statistics.js';
import { type Reading, type Scene, sceneOptions, settledAt } from './scene.js';

async function timeOf(label: string, read: () => Promise<unknown>): Promise<Reading> {
  const times: number[] = [];
  while (times.length < 5) {
    const startedAt = now();
    const result = await read();
    times.push(now() - startedAt);
    assert(result && !Object(result).partial, `${label} gave no full answer`);
  }
  return { label, value: median(times), unit: 'ms' };
}

async function storeDeadJobs(scene: Scene, ledger: Ledger, count: number): Promise<void> {
  const handle = ({ serial }: { serial: number }) => {
    ledger.record(serial);
    throw new Error('This job always fails');
  };
  const work = { concurrency: CONCURRENCY, handle };
  await withClient(openOurs({ options: sceneOptions(scene), work }), async (client) => {
    await fill(client, ledger, count);
    await ledger.expect();
    await settledAt(client);
  });
}

/** Times the reads, and the replay of every dead job, with a twentieth of the stored jobs dead and the rest waiting. */
export async function reads(scene: Scene): Promise<Reading[]> {
  const ledger = new Ledger();
  const dead = Math.ceil(scene.size / 20);
  await storeDeadJobs(scene, ledger, dead);

  return withClient(openOurs({ options: sceneOptions(scene) }), async (client) => {
    const { queue } = client;
    await fill(client, ledger, scene.size - dead - 1);
    const lastId = await queue.enqueue(client.toJob(ledger.issue()));
    const { cursor } = await queue.listJobs(QUEUE_NAME, { limit: 1000 });
    return scene.timed(async () => {
      const readings = [
        await timeOf('health', () => queue.health()),
        await timeOf('stats', () => queue.stats()),
        await timeOf('getJob', () => queue.getJob(QUEUE_NAME, lastId)),
        await timeOf('listJobs, waiting', () => queue.listJobs(QUEUE_NAME)),
        await timeOf('listJobs, a later page', () => queue.listJobs(QUEUE_NAME, { cursor })),
        await timeOf('listJobs, active', () => queue.listJobs(QUEUE_NAME, { state: 'active' })),
        await timeOf('listJobs, dead', () => queue.listJobs(QUEUE_NAME, { state: 'dead' })),
        await timeOf('inspectDeadLetters', () => queue.inspectDeadLetters(QUEUE_NAME)),
      ];
      const startedAt = now();
      assert.equal(await queue.replayDeadLetters(QUEUE_NAME), dead, 'Not every dead job was replayed');
      return [...readings, { label: 'replayDeadLetters', value: perSecond(dead, startedAt), unit: 'jobs/s' }];
    });
  });
}
