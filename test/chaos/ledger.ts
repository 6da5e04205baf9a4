import type { Kind } from './workload.js';

/** What a producer was told about a job. One whose outcome is `unknown` may run or not. */
export type Verdict = 'acknowledged' | 'refused' | 'unknown' | 'rolled-back';

export type LedgerEntry =
  | { readonly event: Verdict; readonly number: number; readonly kind: Kind }
  | { readonly event: 'succeeded' | 'failed'; readonly number: number; readonly attempt: number }
  | { readonly event: 'switched' };

/** The numbers of the jobs that the stores still hold at the end. */
export interface Remains {
  readonly unfinished: ReadonlySet<number>;
  readonly dead: ReadonlySet<number>;
}

/** Compares what producers were promised with what workers did. Each finding lists job numbers. */
export function audit(entries: readonly LedgerEntry[], { unfinished, dead }: Remains) {
  const told: Record<Verdict, number[]> = { acknowledged: [], refused: [], unknown: [], 'rolled-back': [] };
  const doomed = new Set<number>();
  const ran = new Set<number>();
  const succeeded = new Set<number>();
  const attempts = new Set<string>();
  const repeated = new Set<number>();
  let switches = 0;

  for (const entry of entries) {
    if (entry.event === 'switched') {
      switches++;
    } else if ('kind' in entry) {
      told[entry.event].push(entry.number);
      if (entry.kind === 'doomed') doomed.add(entry.number);
    } else {
      const { number, attempt } = entry;
      if (succeeded.has(number) || attempts.has(`${number}:${attempt}`)) repeated.add(number);
      attempts.add(`${number}:${attempt}`);
      ran.add(number);
      if (entry.event === 'succeeded') succeeded.add(number);
    }
  }

  const isAccountedFor = (number: number) => succeeded.has(number) || dead.has(number) || unfinished.has(number);
  return {
    told,
    switches,
    repeated: [...repeated],
    violations: {
      lost: told.acknowledged.filter((number) => !isAccountedFor(number)),
      stranded: [...unfinished],
      'rolled-back-but-run': told['rolled-back'].filter((number) => ran.has(number)),
      'refused-but-run': told.refused.filter((number) => ran.has(number)),
      'good-but-dead': [...dead].filter((number) => !doomed.has(number)),
    },
  };
}
