import type { JobState, QueueStats } from '@fluojs/queue/driver';
import type { QueueJobInfo, QueueJobPage } from '@fluojs/queue/standalone';
import { html } from 'hono/html';
import { capitalize, formatCount, JOB_STATES } from '../../format.js';
import { links } from '../links.js';
import type { Page } from './layout.js';
import {
  badge,
  type Column,
  emptyState,
  excerpt,
  type Html,
  hiddenFields,
  jobForm,
  pageHead,
  partialWarning,
  pauseForm,
  payloadPreview,
  shortId,
  table,
  time,
} from './parts.js';

interface JobList {
  readonly queue: string;
  readonly state: JobState;
  readonly cursor: string | undefined;
  readonly page: QueueJobPage;
  readonly stats: QueueStats | undefined;
  readonly readOnly: boolean;
}

const STATE_WORDING: Record<JobState, { readonly time: string; readonly empty: string }> = {
  waiting: { time: 'Due', empty: 'Nothing is waiting for a worker.' },
  active: { time: 'Due', empty: 'No worker is running a job of this queue right now.' },
  delayed: { time: 'Runs', empty: 'Jobs that are to run later, and retries that are backing off, appear here.' },
  completed: { time: 'Finished', empty: 'Completed jobs are deleted at once, unless keepCompletedMs is set.' },
  dead: { time: 'Died', empty: 'A job that runs out of attempts stays here until it is replayed or discarded.' },
};

function tabs({ queue, state: current, stats }: JobList): Html {
  const tab = (state: JobState) =>
    html`<a href="${links.jobs(queue, state)}" aria-current="${String(state === current)}">${capitalize(state)}
      ${stats && html`<span class="badge ${stats.counts[state] > 0 && state}">${formatCount(stats.counts[state])}</span>`}</a>`;
  return html`<nav class="tabs" id="tabs" data-region aria-label="Job states">${JOB_STATES.map(tab)}</nav>`;
}

const searchForm = (queue: string): Html =>
  html`<form action="${links.jobSearch}" role="search" class="buttons search">
    ${hiddenFields({ queue })}
    <input type="search" name="id" placeholder="Job id" aria-label="Job id" required spellcheck="false"
      autocapitalize="none" pattern="\\S(.*\\S)?" title="A whole id, with no space around it">
    <button>Find</button>
  </form>`;

function jobTable({ queue, state, cursor, page, readOnly }: JobList): Html {
  const columns: Column<QueueJobInfo>[] = [
    {
      label: 'Job',
      kind: 'name',
      cell: ({ id, jobName }) => html`<a href="${links.job(queue, id)}">${jobName} <small>${shortId(id)}</small></a>`,
    },
    {
      label: 'Payload',
      kind: 'text',
      cell: ({ payload, errorMessage }) =>
        html`${payloadPreview(payload)}${errorMessage && html`<span class="preview error">${excerpt(errorMessage, 160)}</span>`}`,
    },
    { label: 'Attempts', kind: 'number', cell: (job) => `${job.attemptsMade} of ${job.maxAttempts}` },
    { label: STATE_WORDING[state].time, kind: 'number', cell: (job) => time(job.finishedAt ?? job.runAt) },
    { label: 'Actions', kind: 'actions', cell: (job) => !readOnly && jobForm(job, links.jobs(queue, state, cursor)) },
  ];
  return table(columns, page.jobs, ({ id }) => `job-${id}`);
}

export function jobsView(list: JobList): Page {
  const { queue, state, cursor, page, stats, readOnly } = list;
  const grouped = (state === 'dead' && page.jobs.length > 0 && stats?.deadJobNames) || [];
  const body = html`
    <div id="queue-head" data-region>${pageHead(
      [['Queues', links.overview]],
      html`${queue} ${stats?.paused && badge('paused')}`,
      stats && !readOnly && pauseForm(queue, stats.paused, links.jobs(queue, state)),
    )}</div>
    ${partialWarning(page.partial)}
    <section class="card">
      <div class="toolbar">${tabs(list)}${searchForm(queue)}</div>
      ${grouped.length > 0 && html`<p class="note">Group by error: ${grouped.map((name) => html`<a href="${links.deadLetters(queue, name)}">${name}</a>&ensp;`)}</p>`}
      ${page.jobs.length > 0 ? jobTable(list) : emptyState(`No ${cursor ? 'more ' : ''}${state} jobs`, STATE_WORDING[state].empty)}
    </section>
    <nav class="buttons" aria-label="Pages">
      ${cursor && html`<a class="button" href="${links.jobs(queue, state)}">First page</a>`}
      ${page.cursor && html`<a class="button" rel="next" href="${links.jobs(queue, state, page.cursor)}">Next page</a>`}
    </nav>`;
  return { title: `${capitalize(state)} in ${queue}`, section: 'queues', body };
}
