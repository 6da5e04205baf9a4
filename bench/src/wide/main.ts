// `npm run bench:wide`: ours alone, in many situations and at large sizes.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startProxy } from '../../../tooling/servers/index.js';
import { withClient } from '../harness/client.js';
import { pick, positive } from '../harness/flags.js';
import { BENCH_FOLDER, figure, reportFailure, saveReport } from '../harness/output.js';
import { type Servers, type Store, startServers, storeTitles } from '../harness/servers.js';
import { runTrial } from '../harness/trial-process.js';
import { type CaseName, cases } from './cases.js';
import { growthCases } from './growth-cases.js';
import type { Reading } from './scene.js';
import { type Finding, tabulate } from './table.js';
import type { TrialRequest } from './trial.js';

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string' },
    stores: { type: 'string' },
    scale: { type: 'string' },
    profile: { type: 'boolean' },
  },
});
const names = pick('only', flags.only, cases);
const stores = pick('stores', flags.stores, storeTitles);
const scale = positive('scale', flags.scale, 1);

// That tsconfig has no `paths`, so our packages still resolve to their `dist`.
const withLoader = {
  execArgv: ['--import', 'tsx'],
  env: { ...process.env, TSX_TSCONFIG_PATH: join(BENCH_FOLDER, '../tsconfig.build.json') },
};

async function runCase(request: TrialRequest): Promise<Reading[]> {
  const { name, store, urls } = request;
  const { networkDelayMs, needsLoader } = cases[name];
  const options = { timeout: 240_000, ...(needsLoader && withLoader) };
  if (!networkDelayMs) return runTrial('wide-trial', request, options);

  const proxy = await startProxy(Number(new URL(urls[store]).port));
  proxy.delay(networkDelayMs / 2);
  const delayed = { ...request, urls: { ...urls, [store]: proxy.route(urls[store]) } };
  return runTrial<Reading[]>('wide-trial', delayed, options).finally(() => proxy.stop());
}

async function measure(servers: Servers, name: CaseName, store: Store, size: number): Promise<Reading[]> {
  const startedAt = Date.now();
  const profile = flags.profile ?? false;
  const readings = await servers.withFreshStores((urls) => runCase({ name, store, size, urls, profile }));
  const figures = readings.map(({ label, value, unit }) => `${label} ${figure(value)} ${unit}`).join('; ');
  console.log(`${name} ${store} ${size}: ${figures} (took ${((Date.now() - startedAt) / 1000).toFixed(1)} s)`);
  return readings;
}

await withClient(startServers(), async (servers) => {
  const findings: Finding[] = [];
  for (const name of names) {
    for (const store of stores) {
      const usualSize = cases[name].sizes[store];
      if (!usualSize) continue;
      const size = Math.ceil(usualSize * scale);
      try {
        const readings = await measure(servers, name, store, size);
        const tenfold = name in growthCases ? await measure(servers, name, store, size * 10) : undefined;
        findings.push({ name, store, size, readings, tenfold });
      } catch (error) {
        reportFailure(`${name} on ${store}`, error);
      }
    }
  }
  await saveReport('wide', { machine: servers.machine, sections: tabulate(findings), data: { findings } });
});
