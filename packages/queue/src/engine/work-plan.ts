import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../driver/batches.js';
import type { ScheduleDefinition } from '../driver/records.js';
import { workerDeclarationOf } from '../jobs/decorators.js';
import { ConfigurationError } from '../jobs/errors.js';
import type { JobContext } from '../jobs/job-context.js';
import type { QueueRateLimiterOptions, QueueRunOptions } from '../jobs/job-options.js';
import type { JobCatalog, JobDefinition } from './job-catalog.js';
import type { ProcessorRegistration } from './port.js';
import type { QueueSettings } from './queue-options.js';

/** Runs the jobs of one name: a worker class and a registered function look the same from here on. */
export interface Handler {
  /** Names it in errors. */
  readonly label: string;
  readonly definition: JobDefinition;
  readonly options: QueueRunOptions<unknown>;
  /** The prototype that payloads are given, if they are instances of a job class. */
  readonly prototype: object | undefined;
  handle(job: unknown, context: JobContext): unknown;
  /** The payload of a scheduled tick. */
  scheduledPayload(): unknown;
}

/** What this process does with one queue. */
export interface QueuePlan {
  readonly queue: string;
  readonly handlers: ReadonlyMap<string, Handler>;
  readonly concurrency: number;
  readonly rateLimiter: QueueRateLimiterOptions | undefined;
}

export function workerHandler(worker: object, catalog: JobCatalog): Handler {
  const declaration = workerDeclarationOf(worker.constructor);
  if (!declaration) {
    throw new ConfigurationError(`${worker.constructor?.name} is listed as a worker but has no @QueueWorker decorator`);
  }
  const { workerName, jobType, options } = declaration;
  if (!('handle' in worker) || typeof worker.handle !== 'function') {
    throw new ConfigurationError(`The worker ${workerName} has no handle(job) method`);
  }
  if (options.schedule && !options.schedule.job && jobType.length > 0) {
    throw new ConfigurationError(`The worker ${workerName} needs schedule.job, since ${jobType.name} takes arguments`);
  }
  catalog.addWorkerType(worker.constructor);
  return {
    label: workerName,
    definition: catalog.get(jobType),
    options,
    prototype: jobType.prototype,
    handle: (job, context) => (worker as Pick<Handler, 'handle'>).handle(job, context),
    scheduledPayload: options.schedule?.job ?? (() => new jobType()),
  };
}

export function processorHandler(
  { queue, name, handler, options }: ProcessorRegistration,
  catalog: JobCatalog,
): Handler {
  return {
    label: `the processor for ${queue}:${name}`,
    definition: catalog.portJob(queue, name),
    options,
    prototype: undefined,
    handle: handler,
    scheduledPayload: options.schedule?.job ?? (() => ({})),
  };
}

/** Checks that all handlers fit together, and plans the queues that `runWorkers` selects. */
export function planQueues(handlers: readonly Handler[], settings: QueueSettings): QueuePlan[] {
  const byQueue = groupBy(handlers, (handler) => handler.definition.queue);
  const plans = [...byQueue].map(([queue, sharing]) => ({
    queue,
    handlers: byJobName(sharing),
    concurrency: agreed(sharing, 'concurrency') ?? settings.defaultConcurrency,
    rateLimiter: agreed(sharing, 'rateLimiter') ?? settings.defaultRateLimiter,
  }));
  const { runWorkers } = settings;
  if (typeof runWorkers === 'boolean') return runWorkers ? plans : [];
  const unknown = runWorkers.find((queue) => !byQueue.has(queue));
  if (unknown) {
    const known = [...byQueue.keys()].join(', ') || 'none';
    throw new ConfigurationError(
      `runWorkers names the queue '${unknown}', which has no worker; those that do: ${known}`,
    );
  }
  return plans.filter(({ queue }) => runWorkers.includes(queue));
}

export function scheduleOf({
  definition: { queue, name },
  options: { schedule },
}: Handler): ScheduleDefinition | undefined {
  return schedule && { queue, name, cron: schedule.cron, timezone: schedule.timezone ?? 'UTC' };
}

function byJobName(handlers: readonly Handler[]): Map<string, Handler> {
  const named = new Map<string, Handler>();
  for (const handler of handlers) {
    const { name, queue } = handler.definition;
    const rival = named.get(name);
    if (rival) {
      throw new ConfigurationError(
        `${rival.label} and ${handler.label} both handle the job '${name}' in queue '${queue}'`,
      );
    }
    named.set(name, handler);
  }
  return named;
}

/** An option that belongs to the queue: a worker may leave it out, but not contradict another. */
function agreed<Option extends 'concurrency' | 'rateLimiter'>(
  handlers: readonly Handler[],
  option: Option,
): QueueRunOptions<unknown>[Option] | undefined {
  const [first, ...others] = handlers.filter(({ options }) => options[option] !== undefined);
  const dissenter = others.find(({ options }) => !isDeepStrictEqual(options[option], first?.options[option]));
  if (first && dissenter) {
    throw new ConfigurationError(
      `${first.label} and ${dissenter.label} share the queue '${first.definition.queue}' but set different values for ${option}`,
    );
  }
  return first?.options[option];
}
