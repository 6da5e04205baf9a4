import type { QueueHost } from '../engine/host.js';
import type { JobDefinition } from '../engine/job-catalog.js';
import type { QueueOptions } from '../engine/queue-options.js';
import { QueueLifecycleService } from '../engine/queue-service.js';
import type { QueueJobType } from '../jobs/job-options.js';
import type { MemoryDriver } from './memory-driver.js';

/** The real engine on a memory driver, whatever stores the options name. */
export class TestService extends QueueLifecycleService {
  constructor(options: QueueOptions, host: Omit<QueueHost, 'logger'>, driver: MemoryDriver) {
    const database = { location: 'memory', createDriver: () => driver };
    const ignore = (): void => undefined;
    super(
      { ...options, driver: 'database', database },
      { ...host, logger: { log: ignore, warn: ignore, error: ignore } },
    );
  }

  /** An application's boot must not start the workers: they are found later, and run only on request. */
  override async start(): Promise<void> {}

  startWorkers(): Promise<void> {
    return super.start();
  }

  /** `undefined` for a class that nothing has enqueued and no worker here handles. */
  definitionOf(jobType: QueueJobType): JobDefinition | undefined {
    return this.catalog.find(jobType);
  }
}
