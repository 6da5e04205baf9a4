import { html } from 'hono/html';
import { formatCount, formatDuration } from '../../format.js';
import type { BacklogPoint } from '../sampler.js';
import type { Html } from './parts.js';

const WIDTH = 200;
const HEIGHT = 36;
const STROKE_ROOM = 2;

/** So that a job or two in a quiet queue do not draw a mountain. */
const MIN_SCALE = 10;

const spanOf = (history: readonly BacklogPoint[]): number => (history.at(-1)?.at ?? 0) - (history[0]?.at ?? 0);

export const backlogTitle = (history: readonly BacklogPoint[]): string =>
  history.length > 1 ? `Backlog, last ${formatDuration(spanOf(history))}` : 'Backlog';

/** The waiting jobs of one queue over time, from zero to their peak. */
export function backlogChart(queue: string, history: readonly BacklogPoint[]): Html {
  const counts = history.map(({ waiting }) => waiting.get(queue) ?? 0);
  const start = history[0]?.at ?? 0;
  const spanMs = spanOf(history);
  const peak = Math.max(0, ...counts);
  const y = (count = 0) =>
    (HEIGHT - STROKE_ROOM - (count / Math.max(peak, MIN_SCALE)) * (HEIGHT - 2 * STROKE_ROOM)).toFixed(1);
  const points =
    spanMs > 0
      ? history.map(({ at }, index) => `${(((at - start) / spanMs) * WIDTH).toFixed(1)},${y(counts[index])}`).join(' ')
      : `0,${y(peak)} ${WIDTH},${y(peak)}`;

  const change = (counts.at(-1) ?? 0) - (counts[0] ?? 0);
  const trend = change === 0 ? 'steady' : `${change > 0 ? '+' : '−'}${formatCount(Math.abs(change))}`;
  const description = `${backlogTitle(history)}: ${trend}, at most ${formatCount(peak)}`;
  return html`<div class="backlog ${change >= MIN_SCALE && 'growing'}" role="img" aria-label="${description}" title="${description}">
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" preserveAspectRatio="none">
      <polygon points="0,${HEIGHT} ${points} ${WIDTH},${HEIGHT}"/><polyline points="${points}"/>
    </svg>
    <span>${spanMs > 0 && trend}</span>
  </div>`;
}
