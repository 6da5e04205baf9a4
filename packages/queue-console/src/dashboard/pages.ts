import { type JobState, messageOf, withDeadline } from '@fluojs/queue/driver';
import type { Queue } from '@fluojs/queue/standalone';
import { JOB_STATES } from '../format.js';
import { groupByError } from './error-groups.js';
import { badRequest, type Fields, requiredField } from './fields.js';
import type { DashboardOptions } from './options.js';
import { redactJob } from './redaction.js';
import type { Sample, Sampler } from './sampler.js';
import { deadIndexView, deadLettersView } from './views/dead-letters.js';
import { jobView, missingJobView } from './views/job.js';
import { jobsView } from './views/jobs.js';
import type { Page } from './views/layout.js';
import { overviewView } from './views/overview.js';

/** What a page is made from. */
export interface PageSources {
  readonly queue: Queue;
  readonly sampler: Sampler;
  /** Already under way, so that a page waits for it and for its own reads side by side. */
  readonly sample: Promise<Sample | undefined>;
  readonly query: Fields;
  readonly readOnly: boolean;
  readonly redact: DashboardOptions['redact'];
}

const JOBS_PER_PAGE = 50;
const GROUPED_DEAD_LETTERS = 1000;
const SCHEDULES_WAIT_MS = 200;

function stateOf({ state = 'waiting' }: Fields): JobState {
  const known = JOB_STATES.find((each) => each === state);
  if (!known) throw badRequest(`The state must be one of ${JOB_STATES.join(', ')}.`);
  return known;
}

const statsOf = (sample: Sample | undefined, name: string) => sample?.queues.find(({ queue }) => queue === name);

/** Each page's path, and how it is read from the queue. */
export const pages: Record<string, (sources: PageSources) => Promise<Page>> = {
  async '/'({ queue, sampler, sample, readOnly }) {
    // The overview matters most when a store is silent, so it does not wait for one.
    const schedules = await withDeadline(
      queue.listSchedules().catch(messageOf),
      SCHEDULES_WAIT_MS,
      () => 'The store has not answered yet.',
    );
    return overviewView({ sample: await sample, history: sampler.history, schedules, readOnly });
  },

  async '/jobs'({ queue, sample, query, readOnly, redact }) {
    const name = requiredField(query, 'queue');
    const [state, cursor] = [stateOf(query), query.cursor];
    const page = await queue.listJobs(name, { state, limit: JOBS_PER_PAGE, cursor });
    const jobs = page.jobs.map((job) => redactJob(job, redact));
    const stats = statsOf(await sample, name);
    return jobsView({ queue: name, state, cursor, page: { ...page, jobs }, stats, readOnly });
  },

  async '/job'({ queue, query, readOnly, redact }) {
    const [name, id] = [requiredField(query, 'queue'), requiredField(query, 'id')];
    const job = await queue.getJob(name, id);
    return job ? jobView(redactJob(job, redact), readOnly) : missingJobView(name, id);
  },

  async '/dead'({ queue, sample, redact }) {
    const counted = await sample;
    const reads = (counted?.queues ?? []).flatMap((stats) =>
      stats.deadJobNames.map((name) => queue.inspectDeadLetters(name, { queue: stats.queue, limit: 1 })),
    );
    const newest = (await Promise.all(reads)).flatMap(({ records }) => records.map((each) => redactJob(each, redact)));
    return deadIndexView(counted, newest);
  },

  async '/dead-letters'({ queue, sample, query, readOnly, redact }) {
    const source = { queue: requiredField(query, 'queue'), name: requiredField(query, 'name') };
    const found = await queue.inspectDeadLetters(source.name, { queue: source.queue, limit: GROUPED_DEAD_LETTERS });
    const groups = groupByError(found.records.map((record) => redactJob(record, redact)));
    const capped = found.records.length >= GROUPED_DEAD_LETTERS;
    return deadLettersView({ source, found, groups, capped, stats: statsOf(await sample, source.queue), readOnly });
  },
};
