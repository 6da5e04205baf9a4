import { withClient } from '../harness/client.js';
import { Ledger } from '../harness/ledger.js';
import { CONCURRENCY, fill, perSecond } from '../harness/load.js';
import { type OurClient, openOurs } from '../harness/ours.js';
import { startCrew } from './crew.js';
import { type Reading, type Scene, sceneOptions } from './scene.js';

const CUT_OFF_MS = 15_000;
const PLAIN_SHARE = { postgres: 1 / 5, redis: 1 / 25 };

/** Stores jobs and has a new process drain them. Counting a huge table is slow, so the last start ends the timing. */
async function drain(scene: Scene, client: OurClient, count: number): Promise<{ rate: number; megabytes: number }> {
  const ledger = new Ledger();
  await fill(client, ledger, count);
  const result = await withClient(
    startCrew(scene, ledger, { processes: 1, concurrency: CONCURRENCY }),
    async (crew) => {
      await ledger.until(count, CUT_OFF_MS);
      return { rate: perSecond(ledger.ran, ledger.firstRunAt), megabytes: crew.peakMegabytes() };
    },
  );
  ledger.assertNoRepeats();
  return result;
}

function storeDelayed({ queue, toJob }: OurClient, count: number): Promise<void> {
  const enqueueMany: OurClient['enqueueMany'] = (payloads) =>
    queue.enqueueMany(payloads.map(toJob), { delayMs: 86_400_000 });
  return fill({ enqueueMany }, new Ledger(), count);
}

/** Compares a plain drain with that of the scene's many jobs, or with one behind that many delayed jobs. */
export function backlog(scene: Scene, state: 'waiting' | 'delayed'): Promise<Reading[]> {
  const plainCount = Math.ceil(scene.size * PLAIN_SHARE[scene.store]);
  return withClient(openOurs({ options: sceneOptions(scene) }), async (client) => {
    const plain = await drain(scene, client, plainCount);
    if (state === 'delayed') await storeDelayed(client, scene.size);
    const loaded = await drain(scene, client, state === 'delayed' ? plainCount : scene.size);
    return [
      { label: 'plain rate', value: plain.rate, unit: 'jobs/s' },
      { label: 'rate', value: loaded.rate, unit: 'jobs/s' },
      { label: 'rate to plain rate', value: loaded.rate / plain.rate, unit: '×', atLeast: 0.7 },
      { label: 'peak worker memory', value: loaded.megabytes, unit: 'MB', atMost: 250 },
    ];
  });
}
