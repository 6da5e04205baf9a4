import { type Store, storeTitles } from '../harness/servers.js';
import { median } from '../harness/statistics.js';
import { type ContenderName, contenders, RATE, type Sample, type WorkloadName, workloads } from './catalog.js';

/** One contender's rounds of one workload. */
export interface Score {
  readonly contender: ContenderName;
  readonly median: number;
  readonly min: number;
  readonly max: number;
  readonly wasCutOff: boolean;
  readonly rounds: readonly number[];
}

/** One workload on one store. */
export interface Comparison {
  readonly store: Store;
  readonly workload: WorkloadName;
  readonly scores: readonly Score[];
  readonly target: number;
  /** Our median over the best peer's, if both were measured. */
  readonly outcome: { readonly ratio: number; readonly isMet: boolean } | undefined;
}

function scoresOf(samples: readonly Sample[]): Score[] {
  return (Object.keys(contenders) as ContenderName[]).flatMap((contender) => {
    const own = samples.filter((sample) => sample.contender === contender);
    if (own.length === 0) return [];
    const rounds = own.map(({ value }) => value);
    const wasCutOff = own.some((sample) => sample.wasCutOff);
    return { contender, median: median(rounds), min: Math.min(...rounds), max: Math.max(...rounds), wasCutOff, rounds };
  });
}

function judge(scores: readonly Score[], isRate: boolean, target: number): Comparison['outcome'] {
  const ours = scores.find(({ contender }) => contenders[contender].isOurs);
  const peers = scores.filter((score) => score !== ours).map((score) => score.median);
  if (!ours || peers.length === 0) return undefined;
  const ratio = ours.median / (isRate ? Math.max(...peers) : Math.min(...peers));
  return { ratio, isMet: isRate ? ratio >= target : ratio <= target };
}

export function compare(samples: readonly Sample[]): Comparison[] {
  return (Object.keys(storeTitles) as Store[]).flatMap((store) =>
    (Object.keys(workloads) as WorkloadName[]).flatMap((workload) => {
      const { targets, unit } = workloads[workload];
      const target = targets[store];
      const scores = scoresOf(
        samples.filter((s) => s.workload === workload && contenders[s.contender].store === store),
      );
      if (target === undefined || scores.length === 0) return [];
      return { store, workload, scores, target, outcome: judge(scores, unit === RATE, target) };
    }),
  );
}
