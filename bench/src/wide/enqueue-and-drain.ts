import type { EnqueueOptions, QueueOptions } from '@fluojs/queue/standalone';
import { type Payload, withClient } from '../harness/client.js';
import { Ledger, now } from '../harness/ledger.js';
import { CALLERS, CONCURRENCY, perSecond, repeat } from '../harness/load.js';
import { type OurClient, type OurSetup, openOurs } from '../harness/ours.js';
import { startCrew } from './crew.js';
import { type Reading, type Scene, sceneOptions, settledAt } from './scene.js';

/** How a case differs from plain jobs on the scene's store. */
export interface Variation {
  readonly open?: (setup: OurSetup) => Promise<OurClient>;
  readonly options?: QueueOptions;
  /** Added to the options of the side that works the jobs. */
  readonly workerOptions?: QueueOptions;
  readonly queues?: number;
  readonly payloadBytes?: number;
  readonly callers?: number;
  readonly enqueue?: (client: OurClient, payload: Payload) => Promise<unknown>;
  readonly fails?: (payload: Payload) => boolean;
  /** What the handler returns. */
  readonly result?: unknown;
  /** Work the jobs in this many other processes. */
  readonly processes?: number;
}

const WARM_UP_JOBS = 2000;

export const enqueueWith =
  (optionsFor: (payload: Payload) => EnqueueOptions): Variation['enqueue'] =>
  ({ queue, toJob }, payload) =>
    queue.enqueue(toJob(payload), optionsFor(payload));

async function measure(scene: Scene, variation: Variation): Promise<Reading[]> {
  const { open = openOurs, queues, callers = CALLERS, fails, processes } = variation;
  const { enqueue = (client, payload) => client.enqueue(payload) } = variation;
  const { size } = scene;
  const options = { ...sceneOptions(scene), ...variation.options };
  const ledger = new Ledger(variation.payloadBytes);

  const enqueueRate = await withClient(open({ options, queues }), async (client) => {
    const startedAt = now();
    await repeat(
      callers,
      () => ledger.issued < size,
      () => enqueue(client, ledger.issue()),
    );
    return perSecond(size, startedAt);
  });

  function handle(payload: Payload): unknown {
    ledger.handle(payload);
    if (fails?.(payload)) throw new Error('This job always fails');
    return variation.result;
  }
  const work = processes ? undefined : { concurrency: CONCURRENCY, handle };
  const drainRate = await withClient(
    open({ options: { ...options, ...variation.workerOptions }, queues, work }),
    async (client) => {
      const crew = processes ? await startCrew(scene, ledger, { processes, concurrency: CONCURRENCY }) : undefined;
      await ledger.expect();
      const rate = perSecond(size, ledger.firstRunAt, await settledAt(client));
      await crew?.close();
      return rate;
    },
  );
  ledger.assertNoRepeats();
  return [
    { label: 'enqueue', value: enqueueRate, unit: 'jobs/s' },
    { label: 'drain', value: drainRate, unit: 'jobs/s' },
  ];
}

/** Has concurrent callers enqueue the jobs one at a time, and then drains them. A smaller run warms up. */
export async function enqueueAndDrain(scene: Scene, variation: Variation = {}): Promise<Reading[]> {
  await measure({ ...scene, size: Math.min(WARM_UP_JOBS, Math.ceil(scene.size / 2)) }, variation);
  return scene.timed(() => measure(scene, variation));
}
