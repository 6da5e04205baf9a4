import { inBatches } from '../../driver/batches.js';
import type { NewJob } from '../../driver/records.js';
import { StoreError } from '../../driver/store-error.js';
import { ConfigurationError, EnqueueError, InvalidOptionError, InvalidPayloadError } from '../../jobs/errors.js';
import { checkEnqueueOptions, type EnqueueOptions, type QueueTransaction, storedName } from '../../jobs/job-options.js';
import { type EncodedPayload, encodePayload } from '../../jobs/payload.js';
import { check, isObject } from '../../jobs/rules.js';
import type { Store } from '../../stores/store.js';
import { Activity } from '../activity.js';
import type { JobCatalog } from '../job-catalog.js';
import type { QueueSettings } from '../queue-options.js';
import type { Roster } from '../roster.js';
import type { StoreHandle } from '../store-handle.js';
import type { Telemetry } from '../telemetry.js';
import { checkDraft, type JobDraft, toNewJobs } from './job-draft.js';

interface ProducerParts {
  readonly settings: QueueSettings;
  readonly catalog: JobCatalog;
  readonly roster: Roster;
  readonly stores: StoreHandle;
  readonly telemetry: Telemetry;
  /** Throws if the queue takes no more jobs from this caller. */
  admit(): void;
}

/** Turns the arguments of an enqueue into stored jobs. Payloads are captured before anything is awaited. */
export class Producer {
  readonly calls = new Activity();

  constructor(private readonly parts: ProducerParts) {}

  async enqueueInstances(jobs: readonly object[], options: EnqueueOptions | undefined): Promise<string[]> {
    const { catalog, roster } = this.parts;
    this.checkCall(jobs);
    const payloads = jobs.map((job) => this.captureInstance(job));
    // After the jobs, or `enqueue(name, data)` would be told that its data is an unknown option.
    checkEnqueueOptions(options);
    if (!jobs.every((job) => catalog.find(job.constructor))) await roster.learn(jobs.map((job) => job.constructor));
    const drafts = jobs.map((job, index) => ({
      definition: catalog.get(job.constructor),
      payload: payloads[index] as EncodedPayload,
    }));
    return this.submit(drafts, options);
  }

  async enqueueNamed(
    queue: string,
    name: string,
    payloads: readonly unknown[],
    options: EnqueueOptions | undefined,
  ): Promise<string[]> {
    this.checkCall(payloads);
    checkEnqueueOptions(options);
    check('enqueue', 'queue', queue, storedName);
    check('enqueue', 'name', name, storedName);
    const definition = this.parts.catalog.portJob(queue, name);
    const { maxPayloadBytes } = this.parts.settings;
    return this.submit(
      payloads.map((payload) => ({ definition, payload: encodePayload(payload ?? null, name, maxPayloadBytes) })),
      options,
    );
  }

  private checkCall(jobs: readonly unknown[]): void {
    this.parts.admit();
    if (!Array.isArray(jobs)) throw new InvalidOptionError(`enqueueMany: expected an array, but got a ${typeof jobs}`);
  }

  private captureInstance(job: unknown): EncodedPayload {
    if (!isObject(job) || typeof job.constructor !== 'function' || job.constructor === Object) {
      throw new InvalidOptionError(
        'enqueue: a job must be an instance of a job class, such as new SendInvoice(id); QueuePort takes plain data',
      );
    }
    const { name } = job.constructor;
    const payload = encodePayload(job, name, this.parts.settings.maxPayloadBytes);
    if ('toJSON' in job && !payload.json.startsWith('{')) {
      throw new InvalidPayloadError(name, 'payload', 'has a toJSON that does not return an object');
    }
    return payload;
  }

  private async submit(drafts: readonly JobDraft[], options: EnqueueOptions = {}): Promise<string[]> {
    if (drafts.length === 0) return [];
    const { stores, telemetry } = this.parts;
    this.calls.begin();
    try {
      for (const draft of drafts) if (draft.definition.schema) await checkDraft(draft);
      const { store, writer } = stores.opened ?? (await stores.open().catch((error) => refuse(drafts, error)));
      return await telemetry.traceSend(
        () => drafts.map(({ definition }) => definition.queue),
        (trace) => {
          const jobs = toNewJobs(drafts, options, trace);
          return options.transaction ? writeInTransaction(store, jobs, options.transaction) : writer.write(jobs);
        },
      );
    } finally {
      this.calls.end();
    }
  }
}

function refuse(drafts: readonly JobDraft[], error: unknown): never {
  if (!(error instanceof StoreError)) throw error;
  throw new EnqueueError(
    toNewJobs(drafts, {}, undefined).map(({ id }) => ({ id, outcome: 'not-stored' })),
    error,
  );
}

async function writeInTransaction({ outbox }: Store, jobs: NewJob[], transaction: QueueTransaction): Promise<string[]> {
  if (!outbox) {
    throw new ConfigurationError('enqueue: a transaction needs a Postgres server; set database: postgresDriver(...)');
  }
  const ids: string[] = [];
  for (const batch of inBatches(jobs)) ids.push(...(await outbox.addInTransaction(batch, transaction)));
  return ids;
}
