// `npm run bench:tune`: checks the recorded settings of each peer against their alternatives.
import { parseArgs } from 'node:util';
import { withClient } from '../harness/client.js';
import { pick, positive } from '../harness/flags.js';
import { figure } from '../harness/output.js';
import { type Servers, startServers } from '../harness/servers.js';
import { median } from '../harness/statistics.js';
import { type ContenderName, contenders, RATE, type WorkloadName, workloads } from './catalog.js';
import { loadContender } from './contenders/load.js';
import { measureOnce, rotate } from './rounds.js';

const { values: flags } = parseArgs({
  options: { only: { type: 'string' }, contenders: { type: 'string' }, rounds: { type: 'string' } },
});
const workloadNames = pick('only', flags.only, workloads);
const contenderNames = pick('contenders', flags.contenders, contenders);
const rounds = positive('rounds', flags.rounds, 3);

async function tune(servers: Servers, workload: WorkloadName, contender: ContenderName): Promise<void> {
  const alternatives = (await loadContender[contender]()).alternatives?.[workload];
  if (!alternatives) return;
  const candidates = [undefined, ...alternatives].map((settings) => ({ settings, values: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { settings, values } of rotate(candidates, round)) {
      const { value } = await measureOnce(servers, { workload, contender, settings, measureMs: 1000, profile: false });
      values.push(value);
    }
  }
  const { unit } = workloads[workload];
  candidates.sort((a, b) => (median(a.values) - median(b.values)) * (unit === RATE ? -1 : 1));
  console.log(`${workload}, ${contender} (${unit}, best first)`);
  for (const { settings, values } of candidates) {
    console.log(`${figure(median(values)).padStart(10)}  ${settings ? JSON.stringify(settings) : 'as recorded'}`);
  }
}

await withClient(startServers(), async (servers) => {
  for (const workload of workloadNames) {
    for (const contender of contenderNames) await tune(servers, workload, contender);
  }
});
