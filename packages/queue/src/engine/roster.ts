import type { QueueHost } from './host.js';
import type { JobCatalog } from './job-catalog.js';
import { type ProcessorRegistration, QueueProcessorRegistry } from './port.js';
import { type Handler, processorHandler, workerHandler } from './work-plan.js';

/** Gathers a queue's handlers: the host's workers, and the functions registered for the port. */
export class Roster {
  readonly processors = new QueueProcessorRegistry((registration) => this.register(registration));
  private readonly registered: Handler[] = [];
  private workers: Promise<Handler[]> | undefined;
  private complete = false;

  constructor(
    private readonly host: QueueHost,
    private readonly catalog: JobCatalog,
  ) {}

  /** Every handler. No more can be registered from now on. */
  async finish(): Promise<Handler[]> {
    const workers = await this.discover();
    this.complete = true;
    return [...workers, ...this.registered];
  }

  /** Fills the catalog before the queue has started, constructing workers only if their classes are not enough. */
  async learn(jobTypes: readonly { readonly name: string }[]): Promise<void> {
    for (const workerType of this.host.workerTypes()) this.catalog.addWorkerType(workerType);
    if (!jobTypes.every((jobType) => this.catalog.find(jobType))) await this.discover();
  }

  private discover(): Promise<Handler[]> {
    this.workers ??= this.host
      .workers()
      .then((workers) => workers.map((worker) => workerHandler(worker, this.catalog)))
      .catch((error: unknown) => {
        this.workers = undefined;
        throw error;
      });
    return this.workers;
  }

  private register(registration: ProcessorRegistration): boolean {
    if (this.complete) return false;
    this.catalog.addPortJob(registration.queue, registration.name, registration.options);
    this.registered.push(processorHandler(registration, this.catalog));
    return true;
  }
}
