// One measurement of one contender, in a process of its own.
import { withClient } from '../harness/client.js';
import { Ledger } from '../harness/ledger.js';
import { profiler } from '../harness/profile.js';
import { finishTrial, readRequest } from '../harness/trial-process.js';
import type { ContenderName, WorkloadName } from './catalog.js';
import { loadContender } from './contenders/load.js';
import { measure } from './workloads.js';

export interface TrialRequest {
  readonly workload: WorkloadName;
  readonly contender: ContenderName;
  readonly url: string;
  readonly measureMs: number;
  readonly profile: boolean;
  /** Settings to try in place of the recorded ones. */
  readonly settings?: object;
}

const { workload, contender: name, url, measureMs, profile, settings } = readRequest<TrialRequest>();
const contender = await loadContender[name]();
const { discardWaiting } = contender;
const ledger = new Ledger();

const measurement = await withClient(contender.probe(url), (probe) =>
  measure[workload]({
    url,
    ledger,
    probe,
    warmUpMs: 0.3 * measureMs,
    measureMs,
    timed: profiler(profile ? `${workload}-${name}` : undefined),
    open: (work, tunedFor = workload) =>
      contender.open(
        url,
        { ...contender.settings, ...contender.tuning?.[tunedFor], ...(tunedFor === workload && settings) },
        work,
      ),
    discardWaiting: discardWaiting && (() => discardWaiting(url)),
  }),
);
ledger.assertNoRepeats();
finishTrial(measurement);
