// `npm run bench`: ours against the peers.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { withClient } from '../harness/client.js';
import { pick, positive } from '../harness/flags.js';
import { BENCH_FOLDER, figure, reportFailure, saveReport, saveResult } from '../harness/output.js';
import { type Servers, startServers } from '../harness/servers.js';
import { contenders, type Sample, workloads } from './catalog.js';
import { drawChart } from './chart.js';
import { compare } from './comparison.js';
import { measureOnce, rotate } from './rounds.js';
import { tabulate } from './table.js';

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string' },
    contenders: { type: 'string' },
    rounds: { type: 'string' },
    seconds: { type: 'string' },
    profile: { type: 'boolean' },
  },
});
const workloadNames = pick('only', flags.only, workloads);
const contenderNames = pick('contenders', flags.contenders, contenders);
const rounds = Math.ceil(positive('rounds', flags.rounds, 5));
const shared = {
  measureMs: 1000 * positive('seconds', flags.seconds, 2),
  profile: flags.profile ?? false,
};

async function measureAll(servers: Servers): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (let round = 0; round < rounds; round++) {
    for (const workload of workloadNames) {
      const { targets, unit } = workloads[workload];
      const entrants = contenderNames.filter((name) => contenders[name].store in targets);
      for (const contender of rotate(entrants, round)) {
        const label = `${round + 1}/${rounds} ${workload.padEnd(14)} ${contender.padEnd(15)}`;
        const startedAt = Date.now();
        try {
          const measurement = await measureOnce(servers, { ...shared, workload, contender });
          samples.push({ workload, contender, ...measurement });
          const seconds = ((Date.now() - startedAt) / 1000).toFixed(1);
          console.log(`${label} ${figure(measurement.value).padStart(8)} ${unit} (took ${seconds} s)`);
        } catch (error) {
          reportFailure(label, error);
        }
      }
    }
  }
  return samples;
}

const versionAt = (folder: string): string =>
  JSON.parse(readFileSync(join(BENCH_FOLDER, folder, 'package.json'), 'utf8')).version;

await withClient(startServers(), async (servers) => {
  const samples = await measureAll(servers);
  const comparisons = compare(samples);
  const machine = {
    ...servers.machine,
    '@fluojs/queue': versionAt('../packages/queue'),
    'graphile-worker': versionAt('node_modules/graphile-worker'),
    'pg-boss': versionAt('node_modules/pg-boss'),
    BullMQ: versionAt('node_modules/bullmq'),
  };
  await saveReport('compare', { machine, sections: tabulate(comparisons, rounds), data: { comparisons } });
  await saveResult('compare.svg', drawChart(comparisons));
});
