import type { QueueDeadLetterInspectionResult, QueueDeadLetterRecord, QueueStats } from '@fluojs/queue/standalone';
import { html } from 'hono/html';
import { formatCount, plural } from '../../format.js';
import type { ErrorGroup } from '../error-groups.js';
import { links } from '../links.js';
import type { Sample } from '../sampler.js';
import type { Page } from './layout.js';
import { withoutCounts } from './messages.js';
import {
  actionForm,
  type Column,
  emptyState,
  excerpt,
  type Html,
  jobForm,
  pageHead,
  partialWarning,
  payloadPreview,
  shortId,
  table,
  time,
  warning,
} from './parts.js';

interface DeadLetters {
  readonly source: { readonly queue: string; readonly name: string };
  readonly found: QueueDeadLetterInspectionResult;
  readonly groups: readonly ErrorGroup[];
  /** There may be older dead letters than those that were read. */
  readonly capped: boolean;
  readonly stats: QueueStats | undefined;
  readonly readOnly: boolean;
}

const SHOWN_GROUPS = 50;
const SHOWN_JOBS_PER_GROUP = 5;

const noDeadLetters = emptyState(
  'No dead letters',
  'A job that runs out of attempts appears here, ready to be replayed.',
);

const diedColumn = (label: string): Column<QueueDeadLetterRecord> => ({
  label,
  kind: 'number',
  cell: ({ failedAt }) => time(failedAt),
});

/** Redis keeps only the newest records, so dead jobs can outlast theirs. */
const unrecordedWarning = ({ queue, counts }: QueueStats): Html =>
  warning(html`The queue ${queue} has ${plural(counts.dead, 'dead job')} with no record to show here.
    <a href="${links.jobs(queue, 'dead')}">List them</a>`);

/** One row for each job name with dead jobs, given as its newest dead letter. */
export function deadIndexView(sample: Sample | undefined, newest: readonly QueueDeadLetterRecord[]): Page {
  const deadIn = new Map(sample?.queues.map(({ queue, counts }) => [queue, counts.dead]));
  const columns: Column<QueueDeadLetterRecord>[] = [
    {
      label: 'Job',
      kind: 'name',
      cell: ({ queue, jobName }) => html`<a href="${links.deadLetters(queue, jobName)}">${jobName}</a>`,
    },
    {
      label: 'Latest error',
      kind: 'text',
      cell: ({ errorMessage }) => html`<span class="preview error">${excerpt(errorMessage, 160)}</span>`,
    },
    {
      label: 'Queue',
      kind: 'detail',
      cell: ({ queue }) => html`<a href="${links.jobs(queue, 'dead')}">${queue}</a>`,
    },
    { label: 'Dead in queue', kind: 'number', cell: ({ queue }) => formatCount(deadIn.get(queue) ?? 0) },
    diedColumn('Last died'),
  ];
  const rows = newest.toSorted((one, other) => other.failedAt.localeCompare(one.failedAt));
  const unrecorded = (sample?.queues ?? []).filter(
    ({ queue, counts }) => counts.dead > 0 && !rows.some((row) => row.queue === queue),
  );
  const isCounted = sample && !sample.failure;
  const listing =
    rows.length > 0
      ? table(columns, rows, ({ queue, jobName }) => `${queue}:${jobName}`)
      : unrecorded.length === 0 && noDeadLetters;
  const content = isCounted ? listing : withoutCounts(sample);
  const body = html`${pageHead([], 'Dead letters')} ${partialWarning(sample?.partial)}
    ${unrecorded.map(unrecordedWarning)} ${content && html`<section class="card">${content}</section>`}`;
  return { title: 'Dead letters', section: 'dead', live: !isCounted, body };
}

function bulkForm({ source }: DeadLetters, subject: string, extent: string, ids: string): Html {
  return actionForm(subject, { ...source, ids, back: links.deadLetters(source.queue, source.name) }, [
    { action: 'replay', label: `Replay ${extent}`, tone: 'primary' },
    { action: 'discard', label: `Discard ${extent}`, tone: 'danger' },
  ]);
}

/** Its buttons carry the ids that were read, so they touch no job that dies after the page was drawn. */
function groupCard(letters: DeadLetters, { message, records }: ErrorGroup): Html {
  const { source, readOnly } = letters;
  const back = links.deadLetters(source.queue, source.name);
  const columns: Column<QueueDeadLetterRecord>[] = [
    {
      label: 'Job',
      kind: 'name',
      cell: ({ queue, jobId }) => html`<a href="${links.job(queue, jobId)}"><code>${shortId(jobId)}</code></a>`,
    },
    { label: 'Payload', kind: 'text', cell: ({ payload }) => payloadPreview(payload) },
    { label: 'Attempts', kind: 'number', cell: ({ attemptsMade }) => String(attemptsMade) },
    diedColumn('Died'),
    {
      label: 'Actions',
      kind: 'actions',
      cell: (record) => !readOnly && jobForm({ ...record, id: record.jobId, state: 'dead' }, back),
    },
  ];
  const ids = records.map(({ jobId }) => jobId).join('\n');
  const span = html`· newest: ${time(records[0].failedAt)} · oldest: ${time(records.at(-1)?.failedAt)}`;
  const older = records.length - SHOWN_JOBS_PER_GROUP;
  return html`<section class="card group">
    <div class="group-head">
      <div>
        <h2 class="error">${excerpt(message, 300)}</h2>
        <p><strong>${plural(records.length, 'job')}</strong> ${records.length > 1 && span}</p>
      </div>
      ${!readOnly && records.length > 1 && bulkForm(letters, `that failed with ${excerpt(message, 80)}`, formatCount(records.length), ids)}
    </div>
    ${table(columns, records.slice(0, SHOWN_JOBS_PER_GROUP))}
    ${older > 0 && html`<p class="note">And ${formatCount(older)} older. <a href="${links.jobs(source.queue, 'dead')}">List every dead job</a></p>`}
  </section>`;
}

export function deadLettersView(letters: DeadLetters): Page {
  const { source, found, groups, capped, stats, readOnly } = letters;
  const { records, malformedRecordCount: malformed } = found;
  const mayHaveDead = stats !== undefined && stats.counts.dead > 0 && stats.deadJobNames.includes(source.name);
  const allForm =
    !readOnly && (records.length > 0 || mayHaveDead) && bulkForm(letters, `dead ${source.name} jobs`, 'all', '*');
  const scope = `${capped ? 'The newest ' : ''}${plural(records.length, 'dead letter')} in the queue ${source.queue}`;
  const nothing = mayHaveDead ? unrecordedWarning(stats) : html`<section class="card">${noDeadLetters}</section>`;
  const unshown = groups.length - SHOWN_GROUPS;
  const body = html`
    ${pageHead([['Dead letters', links.deadIndex]], source.name, allForm)}
    ${partialWarning(found.partial)}
    ${malformed > 0 && warning(`Left out ${plural(malformed, 'stored record')} that could not be read.`)}
    ${records.length > 0 ? html`<p class="faint">${scope}, grouped by error.</p>` : nothing}
    ${groups.slice(0, SHOWN_GROUPS).map((group) => groupCard(letters, group))}
    ${unshown > 0 && html`<p class="faint">And ${plural(unshown, 'rarer error')}.</p>`}`;
  return { title: `Dead ${source.name} jobs`, section: 'dead', body };
}
