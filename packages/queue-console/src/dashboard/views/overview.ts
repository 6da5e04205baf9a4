import type { JobState, QueueStats } from '@fluojs/queue/driver';
import type { QueueScheduleInfo } from '@fluojs/queue/standalone';
import { html } from 'hono/html';
import { capitalize, describeCron, formatCount, formatDuration, JOB_STATES, STORE_LABELS } from '../../format.js';
import type { StoreCheck, StoreCondition } from '../../store-condition.js';
import { links } from '../links.js';
import type { BacklogPoint, Sample } from '../sampler.js';
import { backlogChart, backlogTitle } from './chart.js';
import type { Page } from './layout.js';
import { withoutCounts } from './messages.js';
import { badge, type Column, emptyState, type Html, none, partialWarning, pauseForm, table, time } from './parts.js';

interface Overview {
  readonly sample: Sample | undefined;
  readonly history: readonly BacklogPoint[];
  /** Or why they could not be read. */
  readonly schedules: readonly QueueScheduleInfo[] | string;
  readonly readOnly: boolean;
}

const LONG_WAIT_MS = 60_000;
const CHECK_LEVELS = { pass: 'healthy', degraded: 'degraded', fail: 'down' };

function conditionPanel({ level, summary, driver, stores }: StoreCondition): Html {
  const store = (check: StoreCheck) => {
    const role = check.status === 'fail' ? 'unusable' : check.driver === driver ? 'live' : 'standing by';
    return html`<li>
      <span class="store ${CHECK_LEVELS[check.status]}">${STORE_LABELS[check.driver]} · ${role}</span>
      ${check.status !== 'pass' && check.message}
    </li>`;
  };
  return html`<section class="condition ${level}"><h1>${summary}</h1><ul>${(stores.length > 1 || level !== 'healthy') && stores.map(store)}</ul></section>`;
}

function totals(queues: readonly QueueStats[]): Html {
  const tile = (label: string, value: string, tone: string | false) =>
    html`<div class="card ${tone}"><dt>${label}</dt><dd>${value}</dd></div>`;
  const total = (state: JobState) => {
    const count = queues.reduce((sum, { counts }) => sum + counts[state], 0);
    return tile(capitalize(state), formatCount(count), count > 0 && state);
  };
  const wait = queues.reduce((longest, { oldestWaitMs }) => Math.max(longest, oldestWaitMs), 0);
  return html`<dl class="totals">
    ${(['waiting', 'active', 'delayed', 'dead'] as const).map(total)}
    ${tile('Oldest wait', wait > 0 ? formatDuration(wait) : '–', wait >= LONG_WAIT_MS && 'degraded')}
  </dl>`;
}

function queueTable(queues: readonly QueueStats[], { history, readOnly }: Overview): Html {
  const countColumn = (state: JobState): Column<QueueStats> => ({
    label: capitalize(state),
    kind: 'number',
    cell: ({ queue, counts }) =>
      html`<a href="${links.jobs(queue, state)}" class="count ${counts[state] > 0 ? state : 'faint'}"
        aria-label="${counts[state]} ${state} in ${queue}">${formatCount(counts[state])}</a>`,
  });
  const columns: Column<QueueStats>[] = [
    {
      label: 'Queue',
      kind: 'name',
      cell: ({ queue, paused }) => html`<a href="${links.jobs(queue)}">${queue}</a> ${paused && badge('paused')}`,
    },
    ...JOB_STATES.map(countColumn),
    {
      label: 'Oldest wait',
      kind: 'number',
      cell: ({ oldestWaitMs: ms }) =>
        ms > 0 ? html`<span class="${ms >= LONG_WAIT_MS && 'late'}">${formatDuration(ms)}</span>` : none,
    },
    { label: backlogTitle(history), kind: 'chart', cell: ({ queue }) => backlogChart(queue, history) },
    {
      label: 'Actions',
      kind: 'actions',
      cell: ({ queue, paused }) => !readOnly && pauseForm(queue, paused, links.overview),
    },
  ];
  return table(columns, queues, ({ queue }) => `queue-${queue}`);
}

const scheduleColumns: Column<QueueScheduleInfo>[] = [
  { label: 'Job', kind: 'name', cell: ({ jobName }) => jobName },
  { label: 'Queue', kind: 'detail', cell: ({ queue }) => html`<a href="${links.jobs(queue)}">${queue}</a>` },
  { label: 'Cron', kind: 'text', cell: (schedule) => html`<code>${describeCron(schedule)}</code>` },
  { label: 'Last run', kind: 'number', cell: ({ lastRunAt }) => time(lastRunAt) },
  {
    label: 'Next run',
    kind: 'number',
    cell: ({ nextRunAt }) => (nextRunAt ? time(nextRunAt) : html`<span class="late">No process runs it</span>`),
  },
];

function queuesSection(overview: Overview): Html {
  const { sample } = overview;
  if (!sample || sample.failure) return html`<section class="card">${withoutCounts(sample)}</section>`;
  if (sample.queues.length === 0) {
    const advice =
      'A queue appears once a worker starts or a job is enqueued. If you expected one, check the store, the Redis prefix and the Postgres schema.';
    return html`<section class="card">${emptyState('No queues yet', advice)}</section>`;
  }
  return html`${partialWarning(sample.partial)} ${totals(sample.queues)}
    <h2>Queues</h2>
    <section class="card">${queueTable(sample.queues, overview)}</section>`;
}

function schedulesSection(schedules: Overview['schedules']): Html | false {
  const content =
    typeof schedules === 'string' ? html`<p class="note">${schedules}</p>` : table(scheduleColumns, schedules);
  return schedules.length > 0 && html`<h2>Schedules</h2><section class="card">${content}</section>`;
}

export function overviewView(overview: Overview): Page {
  const { sample, schedules } = overview;
  const body = html`${sample && conditionPanel(sample.condition)} ${queuesSection(overview)}
    ${sample && !sample.failure && schedulesSection(schedules)}`;
  return { title: 'Queues', section: 'queues', live: true, body };
}
