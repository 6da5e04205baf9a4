import type { StandardSchemaV1 } from '@standard-schema/spec';
import { type Backoff, resolveBackoff } from '../jobs/backoff.js';
import { deriveJobName, jobDeclarationOf, workerDeclarationOf } from '../jobs/decorators.js';
import { ConfigurationError, QueueError } from '../jobs/errors.js';
import type { QueueJobOptions } from '../jobs/job-options.js';
import type { QueueSettings } from './queue-options.js';

/** How jobs of one kind are stored, with the module's defaults applied. */
export interface JobDefinition {
  readonly queue: string;
  readonly name: string;
  readonly attempts: number;
  readonly backoff: Backoff | undefined;
  readonly priority: number;
  readonly schema: StandardSchemaV1 | undefined;
}

interface NamedType {
  readonly name: string;
}

/** Knows which job classes a queue can enqueue: those with `@QueueJob`, and those of its own workers. */
export class JobCatalog {
  private readonly definitions = new Map<object, JobDefinition>();
  private readonly portOptions = new Map<string, QueueJobOptions>();

  constructor(private readonly settings: QueueSettings) {}

  addWorkerType(workerType: object): void {
    const worker = workerDeclarationOf(workerType);
    if (!worker || this.find(worker.jobType)) return;
    const { jobType, options, workerName } = worker;
    const name = options.jobName ?? deriveJobName(jobType.name, `@QueueWorker on ${workerName}`);
    this.definitions.set(jobType, this.define(name, options));
  }

  addPortJob(queue: string, name: string, options: QueueJobOptions): void {
    const key = `${queue}:${name}`;
    if (this.portOptions.has(key)) throw new ConfigurationError(`Two processors are registered for ${key}`);
    this.portOptions.set(key, options);
  }

  find(jobType: NamedType): JobDefinition | undefined {
    const known = this.definitions.get(jobType);
    if (known) return known;
    const declared = jobDeclarationOf(jobType);
    if (!declared) return undefined;
    const definition = this.define(declared.jobName, declared);
    this.definitions.set(jobType, definition);
    return definition;
  }

  get(jobType: NamedType): JobDefinition {
    const definition = this.find(jobType);
    if (definition) return definition;
    throw new QueueError(
      'UNKNOWN_JOB',
      `${jobType.name} is not a job of this queue: register a @QueueWorker(${jobType.name}) here, or put @QueueJob() on the class`,
    );
  }

  /** A job of `QueuePort`, which needs no registration and retries unless told otherwise. */
  portJob(queue: string, name: string): JobDefinition {
    const { defaultAttempts = 3, defaultBackoff = { type: 'exponential', delayMs: 1000 } } = this.settings;
    const options = this.portOptions.get(`${queue}:${name}`);
    return this.define(name, {
      ...options,
      queue,
      attempts: options?.attempts ?? defaultAttempts,
      backoff: options?.backoff ?? defaultBackoff,
    });
  }

  private define(name: string, options: QueueJobOptions): JobDefinition {
    return {
      name,
      queue: options.queue ?? name,
      attempts: options.attempts ?? this.settings.defaultAttempts ?? 1,
      backoff: resolveBackoff(options.backoff ?? this.settings.defaultBackoff),
      priority: options.priority ?? 0,
      schema: options.schema,
    };
  }
}
