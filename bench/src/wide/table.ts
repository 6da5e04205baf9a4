import { markdownTable } from 'markdown-table';
import { figure, verdict } from '../harness/output.js';
import { type Store, storeTitles } from '../harness/servers.js';
import { type CaseName, cases } from './cases.js';
import type { Reading } from './scene.js';

/** What a case found on one store. A case about growth also has the readings at ten times the size. */
export interface Finding {
  readonly name: CaseName;
  readonly store: Store;
  readonly size: number;
  readonly readings: readonly Reading[];
  readonly tenfold?: readonly Reading[] | undefined;
}

/** The share of its speed that a case must keep at ten times the size. Less is more than noise explains. */
const KEPT_SPEED = 0.7;

const lead = ({ name, store, size }: Finding, { label, unit }: Reading) => [
  cases[name].title,
  storeTitles[store],
  size.toLocaleString('en'),
  `${label} (${unit})`,
];

function growthRows(finding: Finding): string[][] {
  return finding.readings.map((usual, index) => {
    const tenfold = Number(finding.tenfold?.[index]?.value);
    const ratio = tenfold / usual.value;
    const speedKept = usual.unit === 'ms' ? 10 / ratio : ratio;
    const mark = speedKept < KEPT_SPEED ? ' **grows**' : '';
    return [...lead(finding, usual), figure(usual.value), figure(tenfold), `${ratio.toFixed(2)}${mark}`];
  });
}

function describeLimit({ value, atLeast, atMost }: Reading): string {
  if (atLeast !== undefined) return `≥ ${atLeast}, ${verdict(value >= atLeast)}`;
  return atMost === undefined ? '' : `≤ ${atMost}, ${verdict(value <= atMost)}`;
}

const limitRows = (finding: Finding): string[][] =>
  finding.readings.map((reading) => [...lead(finding, reading), figure(reading.value), describeLimit(reading)]);

/** The sections of the Markdown report. */
export function tabulate(findings: readonly Finding[]): string[] {
  const growth = findings.filter(({ tenfold }) => tenfold).flatMap(growthRows);
  const limits = findings.filter(({ tenfold }) => !tenfold).flatMap(limitRows);
  const columns = ['Case', 'Store', 'Size', 'Figure'];
  const growthSections = [
    '## At a usual size and at ten times it',
    markdownTable([[...columns, 'Usual', 'Tenfold', 'Ratio'], ...growth]),
    `**grows**: the time for each job rose by more than 1/${KEPT_SPEED}. A ratio of 1 for a rate, or 10 for a time, is linear.`,
  ];
  const limitSections = ['## Limits', markdownTable([[...columns, 'Value', 'Limit'], ...limits])];
  return [...(growth.length > 0 ? growthSections : []), ...(limits.length > 0 ? limitSections : [])];
}
