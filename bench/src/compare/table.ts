import { markdownTable } from 'markdown-table';
import { figure, verdict } from '../harness/output.js';
import { storeTitles } from '../harness/servers.js';
import { contenders, RATE, workloads } from './catalog.js';
import type { Comparison, Score } from './comparison.js';

function cell(score: Score | undefined): string {
  if (!score) return '';
  const spread = Math.round((50 * (score.max - score.min)) / score.median);
  return `${figure(score.median)} ±${spread}%${score.wasCutOff ? ' †' : ''}`;
}

function tableOf(comparisons: readonly Comparison[]): string {
  const names = [...new Set(comparisons.flatMap(({ scores }) => scores.map(({ contender }) => contender)))];
  const rows = comparisons.map(({ workload, scores, target, outcome }) => {
    const { title, unit } = workloads[workload];
    return [
      `${title} (${unit})`,
      ...names.map((name) => cell(scores.find(({ contender }) => contender === name))),
      outcome ? `${outcome.ratio.toFixed(2)}×` : '',
      `${unit === RATE ? '≥' : '≤'} ${target}×${outcome ? `, ${verdict(outcome.isMet)}` : ''}`,
    ];
  });
  return markdownTable([
    ['Workload', ...names.map((name) => contenders[name].title), 'To best peer', 'Target'],
    ...rows,
  ]);
}

/** The sections of the Markdown report: a table for each store, and how to read them. */
export function tabulate(comparisons: readonly Comparison[], rounds: number): string[] {
  const byStore = Map.groupBy(comparisons, ({ store }) => store);
  return [
    ...[...byStore].flatMap(([store, own]) => [`## On ${storeTitles[store]}`, tableOf(own)]),
    `Medians of ${rounds} rounds, ± half their range. † Cut off at the time limit: the rate until then.`,
  ];
}
