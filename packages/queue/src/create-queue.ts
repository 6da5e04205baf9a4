import type { QueueHost } from './engine/host.js';
import { type QueueOptions, queueOptionRules } from './engine/queue-options.js';
import { QueueLifecycleService } from './engine/queue-service.js';
import type { QueueLogger } from './jobs/logger.js';
import { checkOptions, isObject, listOf, type Rules, rule } from './jobs/rules.js';

/** The options of a queue without fluo. */
export interface CreateQueueOptions extends QueueOptions {
  /** Instances of classes that have `@QueueWorker`. Default: none. */
  readonly workers?: readonly object[];
  /** Default: the console. */
  readonly logger?: QueueLogger;
}

export const createQueueRules: Rules<CreateQueueOptions> = {
  ...queueOptionRules,
  workers: listOf(rule('a worker instance, such as new InvoiceWorker()', isObject)),
  logger: rule(
    'an object with log, warn and error methods',
    (value) => isObject(value) && ['log', 'warn', 'error'].every((level) => typeof value[level] === 'function'),
  ),
};

const consoleLogger: QueueLogger = {
  log: (message) => console.log('[queue] %s', message),
  warn: (message) => console.warn('[queue] %s', message),
  error: (message) => console.error('[queue] %s', message),
};

/**
 * Makes a queue without fluo. Call `start()` to run its workers, and `stop()` when done, even if it never started.
 * @throws InvalidOptionError for a bad or unknown option.
 */
export function createQueue(options: CreateQueueOptions): QueueLifecycleService {
  checkOptions('createQueue', options, createQueueRules);
  const { workers = [], logger = consoleLogger, ...queueOptions } = options ?? {};
  return new QueueLifecycleService(queueOptions, { ...hostOf(workers), logger });
}

export const hostOf = (workers: readonly object[]): Omit<QueueHost, 'logger'> => ({
  workerTypes: () => workers.map((worker) => worker.constructor),
  workers: async () => workers,
});
