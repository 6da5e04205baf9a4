// `npm run bench:soak`: flow for a long time in this process, watching its memory and the size of the store.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { markdownTable } from 'markdown-table';
import { withClient } from '../harness/client.js';
import { pick, positive } from '../harness/flags.js';
import { Ledger, now } from '../harness/ledger.js';
import { CALLERS, CONCURRENCY, emptyAt, perSecond, repeat } from '../harness/load.js';
import { openOurs, storeOptions } from '../harness/ours.js';
import { figure, saveReport, verdict } from '../harness/output.js';
import { type Probe, probeOurPostgres, probeRedis } from '../harness/probe.js';
import { type Store, startServers, storeTitles } from '../harness/servers.js';

interface Sample {
  readonly seconds: number;
  readonly jobsPerSecond: number;
  readonly residentMb: number;
  readonly heapMb: number;
  readonly storeMb: number;
}

const SAMPLES = 60;
/** Callers wait beyond this, so that a store that grows shows waste and not a backlog. */
const MAX_BACKLOG = 10_000;
const MAX_RESIDENT_MB = 250;
const MAX_GROWTH = 1.2;

const { values: flags } = parseArgs({ options: { minutes: { type: 'string' }, store: { type: 'string' } } });
const minutes = positive('minutes', flags.minutes, 10);
const [store = 'postgres'] = pick('store', flags.store, storeTitles);
const probes: Record<Store, (url: string) => Promise<Probe>> = { postgres: probeOurPostgres, redis: probeRedis };

async function watch(ledger: Ledger, probe: Probe, samples: Sample[]): Promise<void> {
  const startedAt = now();
  while (samples.length < SAMPLES) {
    const [ranBefore, from] = [ledger.ran, now()];
    await sleep((minutes * 60_000) / SAMPLES);
    const { rss, heapUsed } = process.memoryUsage();
    const sample = {
      seconds: (now() - startedAt) / 1000,
      jobsPerSecond: perSecond(ledger.ran - ranBefore, from),
      residentMb: rss / 1e6,
      heapMb: heapUsed / 1e6,
      storeMb: (await probe.bytes()) / 1e6,
    };
    samples.push(sample);
    console.log(
      Object.entries(sample)
        .map(([name, value]) => `${name} ${figure(value)}`)
        .join('  '),
    );
  }
}

async function soak(url: string, probe: Probe): Promise<Sample[]> {
  const ledger = new Ledger();
  const samples: Sample[] = [];
  const work = { concurrency: CONCURRENCY, handle: ledger.handle };
  await withClient(openOurs({ options: storeOptions({ [store]: url }), work }), async (client) => {
    const call = () => (ledger.issued - ledger.ran > MAX_BACKLOG ? sleep(5) : client.enqueue(ledger.issue()));
    await Promise.all([watch(ledger, probe, samples), repeat(CALLERS, () => samples.length < SAMPLES, call)]);
    await ledger.expect();
    await emptyAt(probe.countUnfinished);
  });
  ledger.assertNoRepeats();
  return samples;
}

/** Peaks are compared because vacuum and garbage collection make saw teeth. The first third is left to settle. */
function tabulate(samples: readonly Sample[]): string {
  const peaks = (field: keyof Sample): number[] =>
    [0, 1, 2].map((third) =>
      Math.max(...samples.slice((third * SAMPLES) / 3, ((third + 1) * SAMPLES) / 3).map((sample) => sample[field])),
    );
  const sizeRow = (title: string, field: keyof Sample): string[] => {
    const [, middle = 0, last = 0] = peaks(field);
    return [
      title,
      ...peaks(field).map(figure),
      `last ≤ ${MAX_GROWTH} × middle, ${verdict(last <= MAX_GROWTH * middle)}`,
    ];
  };
  const isSmall = Math.max(...peaks('residentMb')) <= MAX_RESIDENT_MB;
  return markdownTable([
    ['Peak of', 'First third', 'Middle third', 'Last third', 'Limit'],
    ['rate (jobs/s)', ...peaks('jobsPerSecond').map(figure)],
    sizeRow(`resident memory (MB; ≤ ${MAX_RESIDENT_MB}, ${verdict(isSmall)})`, 'residentMb'),
    sizeRow('heap (MB)', 'heapMb'),
    sizeRow('store (MB)', 'storeMb'),
  ]);
}

await withClient(startServers(), async ({ machine, withFreshStores }) => {
  const samples = await withFreshStores(({ [store]: url }) =>
    withClient(probes[store](url), (probe) => soak(url, probe)),
  );
  const sections = [`## ${minutes} minutes of flow on ${storeTitles[store]}`, tabulate(samples)];
  await saveReport('soak', { machine, sections, data: { store, samples } });
});
