import type { QueueJobInfo } from '@fluojs/queue/standalone';
import { html } from 'hono/html';
import { formatCount } from '../../format.js';
import { links } from '../links.js';
import type { Page } from './layout.js';
import { badge, emptyState, excerpt, type Html, jobForm, pageHead, time } from './parts.js';

const MAX_SHOWN_LENGTH = 100_000;

function textPanel(title: string, text: string | undefined, lead?: Html): Html {
  const isCut = text !== undefined && text.length > MAX_SHOWN_LENGTH;
  return html`<h2>${title}</h2>
    <section class="card">
      ${lead}
      ${text !== undefined && html`<pre tabindex="0">${excerpt(text, MAX_SHOWN_LENGTH)}</pre>`}
      ${isCut && html`<p class="note">Showing ${formatCount(MAX_SHOWN_LENGTH)} of ${formatCount(text.length)} characters.</p>`}
    </section>`;
}

const jsonPanel = (title: string, value: unknown): Html | false =>
  value !== undefined && textPanel(title, JSON.stringify(value, undefined, 2));

function facts(job: QueueJobInfo): Html {
  const fact = (label: string, value: Html | string) => html`<div><dt>${label}</dt><dd>${value}</dd></div>`;
  const moment = (label: string, date: Date | undefined) =>
    date &&
    fact(
      label,
      html`${time(date)}<small>${date
        .toISOString()
        .replace('T', ' ')
        .replace(/\.\d+Z/, ' UTC')}</small>`,
    );
  return html`<dl class="card facts">
    ${fact('Id', html`<code>${job.id}</code>`)}
    ${fact('Attempts', `${job.attemptsMade} of ${job.maxAttempts} used`)}
    ${fact('Priority', String(job.priority))}
    ${moment('Created', job.createdAt)} ${moment('Due', job.runAt)} ${moment('Finished', job.finishedAt)}
  </dl>`;
}

function progressPanel(progress: unknown): Html | false {
  if (typeof progress !== 'number' || progress < 0 || progress > 100) return jsonPanel('Progress', progress);
  const bar = html`<p class="note"><progress max="100" value="${progress}" aria-label="Progress"></progress> ${progress}</p>`;
  return textPanel('Progress', undefined, bar);
}

const trailTo = (queue: string, state?: QueueJobInfo['state']) =>
  [
    ['Queues', links.overview],
    [queue, links.jobs(queue, state)],
  ] as const;

export function jobView(job: QueueJobInfo, readOnly: boolean): Page {
  const { id, queue, state, errorMessage } = job;
  const errorTitle = state === 'dead' ? 'Error' : 'Error of the last failed attempt';
  const body = html`
    ${pageHead(trailTo(queue, state), html`${job.jobName} ${badge(state)}`, !readOnly && jobForm(job, links.job(queue, id)))}
    ${facts(job)}
    ${errorMessage !== undefined && textPanel(errorTitle, job.errorStack, html`<p class="note error">${excerpt(errorMessage, MAX_SHOWN_LENGTH)}</p>`)}
    ${progressPanel(job.progress)} ${jsonPanel('Payload', job.payload)} ${jsonPanel('Result', job.result)}`;
  return { title: job.jobName, section: 'queues', live: state !== 'completed' && state !== 'dead', body };
}

export function missingJobView(queue: string, id: string): Page {
  const explanation =
    'If the id is right, the job has completed, or was cancelled or discarded. A completed job is kept only if keepCompletedMs is set.';
  const body = html`${pageHead(trailTo(queue), `Job ${id}`)}
    <section class="card">${emptyState('This job is not in the store', explanation)}</section>`;
  return { title: 'Job not found', section: 'queues', status: 404, body };
}
