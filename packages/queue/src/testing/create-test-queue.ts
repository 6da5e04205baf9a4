import { type CreateQueueOptions, createQueueRules, hostOf } from '../create-queue.js';
import { type QueueOptions, queueOptionRules } from '../engine/queue-options.js';
import { checkOptions, text } from '../jobs/rules.js';
import { TestQueue } from './test-queue.js';

/**
 * Makes a queue for tests, with no server. It takes the options of `createQueue`, logs nothing and connects to nothing.
 * @throws InvalidOptionError for a bad or unknown option.
 */
export function createTestQueue(options: Omit<CreateQueueOptions, 'logger'> = {}): TestQueue {
  const { logger: _, ...rules } = createQueueRules;
  checkOptions('createTestQueue', options, rules);
  const { workers = [], ...queueOptions } = options;
  return new TestQueue(queueOptions, hostOf(workers));
}

/** A test queue that takes the place of the one that `QueueModule` would make. */
export interface FluoTestQueue extends TestQueue {
  /** The `providers` for `createTestingModule`. They include the runtime tokens that it lacks. */
  // The element type is `never` so that these declarations need no fluo, yet fit any list of providers.
  readonly providers: never[];
  /** The `providers` for a real boot, such as `createTestApp`. It needs no `attach`. */
  readonly appProviders: never[];
  /** Finds the workers of a compiled testing module, overrides included. Until then, only `@QueueJob` classes are known. */
  attach(module: { readonly container: object; readonly modules: readonly object[] }): void;
}

/**
 * Makes a test queue for the `QueueModule` registration with this `scope` (default: the one without). The module's own
 * options are not read, so repeat here any defaults that matter to the test. fluo is loaded here and no sooner.
 */
export async function createFluoTestQueue(
  options: QueueOptions & { readonly scope?: string } = {},
): Promise<FluoTestQueue> {
  checkOptions('createFluoTestQueue', options, { ...queueOptionRules, scope: text });
  const { scope, ...queueOptions } = options;
  const { TestingHost } = await import('../fluo/testing-providers.js');
  const host = new TestingHost(scope);
  const testQueue = new TestQueue(queueOptions, host);
  return Object.assign(testQueue, {
    providers: host.testingModuleProviders(testQueue.queue) as never[],
    appProviders: host.applicationProviders(testQueue.queue) as never[],
    attach: host.attach.bind(host) as FluoTestQueue['attach'],
  });
}
