import type { JobState } from '@fluojs/queue/driver';
import { html } from 'hono/html';
import { capitalize, escaped, formatRelative, shorten } from '../../format.js';
import type { ActionName } from '../actions.js';
import type { Fields } from '../fields.js';

/** Markup. The `html` tag escapes every value put into it that is not itself markup. */
export type Html = ReturnType<typeof html>;

type Content = Html | string | false | undefined | readonly Content[];

export interface Column<Row> {
  readonly label: string;
  /** Its class. A phone shows each row as a card, in which only `number` and `detail` cells carry their label. */
  readonly kind: 'name' | 'number' | 'detail' | 'text' | 'chart' | 'actions';
  cell(row: Row): Content;
}

/** `idOf` lets a live refresh follow a row that moved, so that a focused button never changes its meaning. */
export function table<Row>(columns: readonly Column<Row>[], rows: readonly Row[], idOf?: (row: Row) => string): Html {
  const heading = ({ kind, label }: Column<Row>) => html`<th scope="col" class="${kind}"><span>${label}</span></th>`;
  const line = (row: Row) =>
    html`<tr ${idOf && html`id="${encodeURIComponent(idOf(row).toWellFormed())}"`}>
      ${columns.map(({ kind, label, cell }) => html`<td class="${kind}" data-label="${label}">${cell(row)}</td>`)}
    </tr>`;
  return html`<table><thead><tr>${columns.map(heading)}</tr></thead><tbody>${rows.map(line)}</tbody></table>`;
}

export const badge = (state: JobState | 'paused'): Html =>
  html`<span class="badge ${state}">${capitalize(state)}</span>`;

export const none = html`<span class="faint">–</span>`;

export function time(value: Date | string | undefined): Html {
  const date = new Date(value ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return none;
  return html`<time datetime="${date.toISOString()}" title="${date.toISOString()}">${formatRelative(date)}</time>`;
}

/** The end of an id, since those that were made together begin alike. */
export const shortId = (id: string): string => (id.length > 13 ? `…${id.slice(-12)}` : id);

// Control characters that a page cannot show, and those that would make the text after them read backwards.
const MISLEADING = /[^\P{Cc}\t\r\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** The start of a payload or an error, as it is stored. */
export const excerpt = (text: string, length: number): string => shorten(text, length).replace(MISLEADING, escaped);

export const payloadPreview = (payload: unknown): Html =>
  payload === undefined ? none : html`<code class="preview">${excerpt(JSON.stringify(payload), 160)}</code>`;

export const emptyState = (title: string, explanation: Content): Html =>
  html`<div class="empty"><h2>${title}</h2><p>${explanation}</p></div>`;

export const warning = (message: Content): Html => html`<p class="callout degraded">${message}</p>`;

export const partialWarning = (partial: boolean | undefined): Content =>
  partial && warning('One store did not answer, so its jobs are missing here.');

export const hiddenFields = (fields: Fields): Html[] =>
  Object.entries(fields).map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`);

interface Button {
  readonly action: ActionName;
  readonly label: string;
  readonly tone?: 'primary' | 'danger';
}

/** `subject` tells a screen reader which of many like buttons this is. `fields.back` is the page to return to. */
export function actionForm(subject: string, fields: Fields, buttons: readonly Button[]): Html {
  const button = ({ action, label, tone }: Button) =>
    html`<button formaction="./${action}" class="${tone}" aria-label="${label} ${subject}">${label}</button>`;
  return html`<form method="post" class="buttons">${hiddenFields(fields)}${buttons.map(button)}</form>`;
}

export const pauseForm = (queue: string, paused: boolean, back: string): Html =>
  actionForm(queue, { queue, back }, [
    paused ? { action: 'resume', label: 'Resume', tone: 'primary' } : { action: 'pause', label: 'Pause' },
  ]);

/** What can be done with one job in its present state. */
export function jobForm(job: { id: string; queue: string; jobName: string; state: JobState }, back: string): Content {
  const { id, queue, jobName, state } = job;
  if (state === 'completed') return undefined;
  if (state !== 'dead') {
    return actionForm(`job ${id}`, { queue, id, back }, [{ action: 'cancel', label: 'Cancel', tone: 'danger' }]);
  }
  return actionForm(`job ${id}`, { queue, name: jobName, ids: id, back }, [
    { action: 'replay', label: 'Replay' },
    { action: 'discard', label: 'Discard', tone: 'danger' },
  ]);
}

/** A page's title, under the links that lead to it and beside its buttons. */
export function pageHead(
  trail: readonly (readonly [label: string, href: string])[],
  title: Content,
  aside?: Content,
): Html {
  return html`<div class="page-head">
    <div>
      <nav aria-label="Breadcrumb" class="trail">${trail.map(([label, href]) => html`<a href="${href}">${label}</a>`)}</nav>
      <h1>${title}</h1>
    </div>
    ${aside}
  </div>`;
}
