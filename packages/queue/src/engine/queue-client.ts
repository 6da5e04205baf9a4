import type { DeadSelector, QueueDriver } from '../driver/contract.js';
import type { EnqueueOptions } from '../jobs/job-options.js';
import { storedName } from '../jobs/job-options.js';
import {
  callable,
  check,
  checkOptions,
  either,
  integer,
  listOf,
  oneOf,
  type Rules,
  rule,
  text,
} from '../jobs/rules.js';
import { EventHub, type QueueEvents } from './events.js';
import type { QueueHost } from './host.js';
import { JobCatalog } from './job-catalog.js';
import { toDeadLetterRecord, toJobInfo, toScheduleInfo } from './job-views.js';
import { Producer } from './producing/producer.js';
import type {
  Queue,
  QueueDeadLetterInspectionOptions,
  QueueDeadLetterInspectionResult,
  QueueDeadLetterSelection,
  QueueHealth,
  QueueJobInfo,
  QueueJobPage,
  QueueListOptions,
  QueueReference,
  QueueScheduleInfo,
  QueueStatsResult,
} from './queue.js';
import type { QueueSettings } from './queue-options.js';
import { Roster } from './roster.js';
import { StoreHandle } from './store-handle.js';
import { Telemetry } from './telemetry.js';

const DEFAULT_PAGE_SIZE = 100;
const MAX_PAGE_SIZE = 1000;

const queueReference = either(storedName, { ...callable, expected: 'a job class' });
const jobId = rule('a job id', (value) => typeof value === 'string');

const listRules: Rules<QueueListOptions> = {
  state: oneOf('waiting', 'delayed', 'active', 'completed', 'dead'),
  limit: integer(1, MAX_PAGE_SIZE),
  cursor: text,
};
const selectionRules: Rules<QueueDeadLetterSelection> = { ids: listOf(jobId), queue: queueReference };
const inspectionRules: Rules<QueueDeadLetterInspectionOptions> = {
  limit: rule('anything', () => true),
  queue: queueReference,
};

/** The calls of `Queue`: each checks its arguments, and opens the store if nothing has yet. The lifecycle is the subclass's. */
export abstract class QueueClient implements Queue {
  protected readonly telemetry = new Telemetry();
  protected readonly events: EventHub;
  protected readonly roster: Roster;
  protected readonly stores: StoreHandle;
  protected readonly producer: Producer;
  protected readonly catalog: JobCatalog;

  constructor(
    protected readonly settings: QueueSettings,
    protected readonly host: QueueHost,
  ) {
    this.events = new EventHub(host.logger);
    this.catalog = new JobCatalog(settings);
    this.roster = new Roster(host, this.catalog);
    this.stores = new StoreHandle(settings, host, this.events, this.telemetry);
    const { catalog, roster, stores, telemetry } = this;
    this.producer = new Producer({ settings, catalog, roster, stores, telemetry, admit: () => this.admitEnqueue() });
  }

  abstract health(): Promise<QueueHealth>;

  /** Throws if the queue takes no more jobs from the caller. */
  protected abstract admitEnqueue(): void;

  async enqueue(job: object, options?: EnqueueOptions): Promise<string> {
    return (await this.producer.enqueueInstances([job], options))[0] as string;
  }

  enqueueMany(jobs: readonly object[], options?: EnqueueOptions): Promise<string[]> {
    return this.producer.enqueueInstances(jobs, options);
  }

  async inspectDeadLetters(
    jobName: string,
    options?: QueueDeadLetterInspectionOptions,
  ): Promise<QueueDeadLetterInspectionResult> {
    checkOptions('inspectDeadLetters', options, inspectionRules);
    const selector = await this.deadSelector('inspectDeadLetters', jobName, { queue: options?.queue });
    const asked = options?.limit;
    const wanted = asked !== undefined && Number.isInteger(asked) && asked > 0 ? asked : DEFAULT_PAGE_SIZE;
    const limit = Math.min(wanted, MAX_PAGE_SIZE, this.settings.defaultDeadLetterMaxEntries || MAX_PAGE_SIZE);
    const { letters, malformed, ...rest } = await (await this.driver()).deadLetters(selector, limit);
    return { records: letters.map(toDeadLetterRecord), malformedRecordCount: malformed, ...rest };
  }

  async replayDeadLetters(jobName: string, selection?: QueueDeadLetterSelection): Promise<number> {
    const selector = await this.deadSelector('replayDeadLetters', jobName, selection);
    return selector.ids?.length === 0 ? 0 : (await this.driver()).replayDead(selector);
  }

  async discardDeadLetters(jobName: string, selection?: QueueDeadLetterSelection): Promise<number> {
    const selector = await this.deadSelector('discardDeadLetters', jobName, selection);
    return selector.ids?.length === 0 ? 0 : (await this.driver()).discardDead(selector);
  }

  async getJob(queue: QueueReference, id: string): Promise<QueueJobInfo | undefined> {
    check('getJob', 'id', id, jobId);
    const name = await this.queueName('getJob', queue);
    const job = await (await this.driver()).getJob(name, id);
    return job && toJobInfo(job);
  }

  async listJobs(queue: QueueReference, options?: QueueListOptions): Promise<QueueJobPage> {
    checkOptions('listJobs', options, listRules);
    const { state = 'waiting', limit = DEFAULT_PAGE_SIZE, cursor } = options ?? {};
    const name = await this.queueName('listJobs', queue);
    const page = await (await this.driver()).listJobs(name, { state, limit, cursor });
    return { ...page, jobs: page.jobs.map(toJobInfo) };
  }

  async cancel(queue: QueueReference, id: string): Promise<boolean> {
    check('cancel', 'id', id, jobId);
    const name = await this.queueName('cancel', queue);
    return (await this.driver()).cancel(name, id);
  }

  async pause(queue: QueueReference): Promise<void> {
    const name = await this.queueName('pause', queue);
    await (await this.driver()).setPaused(name, true);
  }

  async resume(queue: QueueReference): Promise<void> {
    const name = await this.queueName('resume', queue);
    await (await this.driver()).setPaused(name, false);
  }

  async stats(): Promise<QueueStatsResult> {
    const stats = await (await this.driver()).stats();
    return { ...stats, queues: stats.queues.toSorted((one, other) => one.queue.localeCompare(other.queue, 'en')) };
  }

  async listSchedules(): Promise<QueueScheduleInfo[]> {
    const { schedules, now } = await (await this.driver()).syncSchedules([]);
    return schedules
      .map((schedule) => toScheduleInfo(schedule, now))
      .sort(
        (one, other) => one.queue.localeCompare(other.queue, 'en') || one.jobName.localeCompare(other.jobName, 'en'),
      );
  }

  on<Event extends keyof QueueEvents>(event: Event, listener: (details: QueueEvents[Event]) => unknown): () => void {
    return this.events.on(event, listener);
  }

  private async driver(): Promise<QueueDriver> {
    return (await this.stores.open()).store.driver;
  }

  private async queueName(owner: string, queue: QueueReference): Promise<string> {
    check(owner, 'queue', queue, queueReference);
    if (typeof queue === 'string') return queue;
    if (!this.catalog.find(queue)) await this.roster.learn([queue]);
    return this.catalog.get(queue).queue;
  }

  private async deadSelector(owner: string, name: string, selection?: QueueDeadLetterSelection): Promise<DeadSelector> {
    check(owner, 'jobName', name, storedName);
    checkOptions(owner, selection, selectionRules);
    const { ids, queue } = selection ?? {};
    return { name, ids: ids && [...new Set(ids)], queue: queue && (await this.queueName(owner, queue)) };
  }
}
