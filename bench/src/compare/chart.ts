import { figure } from '../harness/output.js';
import { storeTitles } from '../harness/servers.js';
import { contenders, RATE, workloads } from './catalog.js';
import type { Comparison, Score } from './comparison.js';

const MARGIN = 16;
const PANEL = { width: 440, height: 116 };
const BAR = { left: 110, maxWidth: 250, height: 14, pitch: 19 };

function drawBar({ contender, median, min, max }: Score, row: number, scale: number): string {
  const { title, isOurs } = contenders[contender];
  const x = (value: number) => (BAR.left + value * scale).toFixed(1);
  const fill = isOurs ? '#1f6feb' : '#afb8c1';
  return `<g transform="translate(0 ${24 + row * BAR.pitch})">
<text x="${BAR.left - 6}" y="11" text-anchor="end">${title}</text>
<rect x="${BAR.left}" width="${(median * scale).toFixed(1)}" height="${BAR.height}" fill="${fill}"/>
<path d="M${x(min)} ${BAR.height / 2}H${x(max)}" stroke="#1f2328"/>
<text x="${x(max)}" dx="6" y="11">${figure(median)}</text>
</g>`;
}

function drawPanel({ store, workload, scores }: Comparison, column: number, row: number): string {
  const { title, unit } = workloads[workload];
  const scale = BAR.maxWidth / Math.max(...scores.map(({ max }) => max));
  const note = unit === RATE ? unit : `${unit}, less is better`;
  return `<g transform="translate(${MARGIN + column * PANEL.width} ${MARGIN + row * PANEL.height})">
<text y="12"><tspan font-weight="bold">${storeTitles[store]}: ${title}</tspan> (${note})</text>
${scores.map((score, index) => drawBar(score, index, scale)).join('\n')}
</g>`;
}

/** An SVG with a column for each store and a panel for each workload. Bars are medians and lines are ranges. */
export function drawChart(comparisons: readonly Comparison[]): string {
  const columns = [...new Set(comparisons.map(({ store }) => store))];
  const rows = [...new Set(comparisons.map(({ workload }) => workload))];
  const size = `width="${2 * MARGIN + columns.length * PANEL.width}" height="${MARGIN + rows.length * PANEL.height}"`;
  const panels = comparisons.map((one) => drawPanel(one, columns.indexOf(one.store), rows.indexOf(one.workload)));
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12" fill="#1f2328">
<title>@fluojs/queue and its peers, by workload</title>
<rect width="100%" height="100%" fill="#fff"/>
${panels.join('\n')}
</svg>
`;
}
