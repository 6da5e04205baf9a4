import { ConfigurationError } from '../jobs/errors.js';
import type { JobContext } from '../jobs/job-context.js';
import {
  attemptRules,
  type EnqueueOptions,
  jobRules,
  type QueueWorkerOptions,
  runRules,
  storedName,
} from '../jobs/job-options.js';
import { callable, check, checkOptions } from '../jobs/rules.js';
import type { QueueHealth } from './queue.js';

/** Enqueues by queue and job name, with no job class. Its jobs are stored and run, and its calls fail, as with `Queue`. */
export interface QueuePort {
  /**
   * Stores any JSON payload, and resolves with the job's id. Unless the call, the processor or the module says
   * otherwise, the job gets 3 attempts and exponential backoff from 1 s.
   */
  enqueue<Payload>(queue: string, name: string, payload: Payload, options?: EnqueueOptions): Promise<string>;
  /** Checks every payload, then stores them in order. */
  enqueueMany<Payload>(
    queue: string,
    name: string,
    payloads: readonly Payload[],
    options?: EnqueueOptions,
  ): Promise<string[]>;
  /** It never rejects and never hangs. */
  health(): Promise<QueueHealth>;
}

/** The token that injects the port. It is not an abstract class because fluo's `Token` type refuses those. */
export const QueuePort = class QueuePort {} as new () => QueuePort;

/** Runs one job of `QueuePort`. Throwing fails the attempt. */
export type QueueProcessor<Payload = unknown> = (payload: Payload, context: JobContext) => unknown;

/** The options of a processor. The job options among them apply to jobs that this process enqueues. */
export type QueueProcessorOptions<Payload = unknown> = Omit<QueueWorkerOptions<Payload>, 'jobName' | 'queue'>;

export interface ProcessorRegistration {
  readonly queue: string;
  readonly name: string;
  readonly handler: QueueProcessor;
  readonly options: QueueProcessorOptions;
}

/** Collects the handlers for jobs of `QueuePort`. */
export class QueueProcessorRegistry {
  /** The queue makes its own registry: inject it, or use `queue.processors`. */
  constructor(private readonly accept: (registration: ProcessorRegistration) => boolean) {}

  /**
   * Call this before the queue starts: with fluo, in `onModuleInit`.
   * @throws InvalidOptionError for a bad argument, and ConfigurationError for a second or late registration.
   */
  register<Payload>(
    queue: string,
    name: string,
    handler: QueueProcessor<Payload>,
    options: QueueProcessorOptions<Payload> = {},
  ): void {
    check('register', 'queue', queue, storedName);
    check('register', 'name', name, storedName);
    const owner = `The processor for ${queue}:${name}`;
    check(owner, 'handler', handler, callable);
    checkOptions(owner, options, { ...attemptRules, schema: jobRules.schema, ...runRules });
    if (!this.accept({ queue, name, handler: handler as QueueProcessor, options })) {
      throw new ConfigurationError(
        `${owner} came after the queue started; register it in onModuleInit or before start()`,
      );
    }
  }
}
