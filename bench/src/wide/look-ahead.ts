import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Payload, withClient } from '../harness/client.js';
import { Ledger, now } from '../harness/ledger.js';
import { fill } from '../harness/load.js';
import { openOurs } from '../harness/ours.js';
import { startCrew } from './crew.js';
import { type Reading, type Scene, sceneOptions, settledAt } from './scene.js';

const PROCESSES = 4;
const SLOW_JOB_MS = 100;
const URGENT_JOBS = 5;

/** The time that 4 processes take for the scene's slow jobs, against the ideal. They come right after `instantJobs`. */
export async function fairness(scene: Scene, instantJobs: number): Promise<Reading[]> {
  const ledger = new Ledger();
  const work = { processes: PROCESSES, concurrency: 1, slow: { from: instantJobs, ms: SLOW_JOB_MS } };
  const tookMs = await withClient(openOurs({ options: sceneOptions(scene) }), (client) =>
    withClient(startCrew(scene, ledger, work), async () => {
      await fill(client, ledger, instantJobs);
      await ledger.expect();
      const startedAt = now();
      await fill(client, ledger, scene.size);
      await ledger.expect();
      return (await settledAt(client)) - startedAt;
    }),
  );
  ledger.assertNoRepeats();
  const idealMs = Math.ceil(scene.size / PROCESSES) * SLOW_JOB_MS;
  return [{ label: 'time to ideal time', value: tookMs / idealMs, unit: '×', atMost: 1.15 }];
}

/** The longest wait of an urgent job behind a backlog of jobs that take `jobMs`. Another client enqueues it. */
export async function urgentWait(scene: Scene, jobMs: number): Promise<Reading[]> {
  const { size } = scene;
  const [ordinary, urgent] = [new Ledger(), new Ledger()];
  const handle = ({ serial }: Payload) => {
    if (serial >= size) return urgent.record(serial - size);
    ordinary.record(serial);
    return jobMs > 0 && sleep(jobMs);
  };
  const waits: number[] = [];
  await withClient(openOurs({ options: sceneOptions(scene) }), async (producer) => {
    await fill(producer, ordinary, size);
    await withClient(openOurs({ options: sceneOptions(scene), work: { concurrency: 1, handle } }), async () => {
      await ordinary.expect(1);
      while (waits.length < URGENT_JOBS && ordinary.ran < size) {
        await sleep(50 + 2.3 * jobMs);
        const { serial, text } = urgent.issue();
        urgent.resetClock();
        const calledAt = now();
        await producer.queue.enqueue(producer.toJob({ serial: size + serial, text }), { priority: -100 });
        await urgent.expect();
        waits.push(urgent.firstRunAt - calledAt);
      }
    });
  });
  assert(waits.length > 0, 'The backlog ended before an urgent job could be sent');
  ordinary.assertNoRepeats();
  urgent.assertNoRepeats();
  return [{ label: 'longest wait', value: Math.max(...waits), unit: 'ms', atMost: jobMs + 100 }];
}
