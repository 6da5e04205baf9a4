import { STORE_CALL_TIMEOUT_MS } from '../driver/contract.js';
import { withDeadline } from '../driver/timing.js';
import { messageOf, QueueError } from '../jobs/errors.js';
import type { Store } from '../stores/store.js';
import type { QueueHost } from './host.js';
import type { QueuePort, QueueProcessorRegistry } from './port.js';
import type { QueueHealth } from './queue.js';
import { QueueClient } from './queue-client.js';
import { type QueueOptions, withDefaults } from './queue-options.js';
import {
  createQueuePlatformStatusSnapshot,
  type QueueLifecycleState,
  type QueuePlatformStatusSnapshot,
} from './status.js';
import { planQueues, type QueuePlan } from './work-plan.js';
import { isInsideHandler } from './working/job-run.js';
import { Workforce } from './working/workforce.js';

/** An enqueue that was accepted gets this long at shutdown, even if the budget is spent. */
const MIN_ENQUEUE_DRAIN_MS = 100;

/** A queue with its lifecycle. Inject it with fluo, or get one from `createQueue`. */
export class QueueLifecycleService extends QueueClient {
  /** Enqueues by queue and job name. */
  readonly port: QueuePort = {
    enqueue: async (queue, name, payload, options) =>
      (await this.producer.enqueueNamed(queue, name, [payload], options))[0] as string,
    enqueueMany: (queue, name, payloads, options) => this.producer.enqueueNamed(queue, name, payloads, options),
    health: () => this.health(),
  };
  /** Takes the handlers for jobs of `port`, until the queue starts. */
  readonly processors: QueueProcessorRegistry = this.roster.processors;

  private state: QueueLifecycleState = 'idle';
  private plans: readonly QueuePlan[] = [];
  private workforce: Workforce | undefined;
  private startFailures: string[] = [];
  private starting: Promise<void> | undefined;
  private stopping: Promise<void> | undefined;

  /** `createQueue` and `QueueModule` call this, with options that they have checked. */
  constructor(options: QueueOptions, host: QueueHost) {
    super(withDefaults(options), host);
  }

  /**
   * Checks the workers, opens the store and starts working. Further calls share the first one's result; after a
   * failure, which leaves nothing open, it may be tried again. With fluo, the module calls it.
   */
  async start(): Promise<void> {
    if (this.stopping) throw new QueueError('QUEUE_STOPPED', 'A queue that has stopped cannot start again');
    this.starting ??= this.boot().catch(async (error: unknown) => {
      this.fail(error);
      await this.stores.release();
      this.starting = undefined;
      throw error;
    });
    return this.starting;
  }

  /**
   * Stops claiming and refuses new jobs at once, gives running jobs `workerShutdownTimeoutMs`, and closes the stores.
   * It can be called any number of times, never rejects, and ends on time even with a store down.
   */
  stop(): Promise<void> {
    this.stopping ??= this.shutDown();
    return this.stopping;
  }

  /** The queue's readiness and health as last observed, at most a few seconds ago. It does no I/O. */
  createPlatformStatusSnapshot(): QueuePlatformStatusSnapshot {
    const store = this.stores.opened?.store.status();
    const workers = this.plans.reduce((sum, plan) => sum + plan.handlers.size, 0);
    const working = this.state === 'started' && this.workforce !== undefined;
    return createQueuePlatformStatusSnapshot({
      lifecycleState: this.state,
      dependencyId: this.stores.latest?.dependencyId ?? null,
      workersDiscovered: workers,
      workersReady: working ? workers : 0,
      queuesReady: store ? this.plans.length : 0,
      pendingDeadLetterWrites: this.workforce?.pendingDeadLetterWrites ?? 0,
      workerShutdownTimeoutMs: this.settings.workerShutdownTimeoutMs,
      workerStartFailures: this.startFailures.length,
      lastWorkerStartFailure: this.startFailures.at(-1),
      driver: store?.driver,
      storeFailure: store?.failure ?? this.workforce?.stuck,
      checks: store?.checks,
    });
  }

  async health(): Promise<QueueHealth> {
    const probed = this.stores.open().then(({ store }) => store.refresh());
    const counted = Promise.all([this.stats(), probed]).catch(() => undefined);
    const [stats] = (await withDeadline(counted, STORE_CALL_TIMEOUT_MS, () => undefined)) ?? [];
    const status = this.stores.latest?.status();
    const counts = stats?.queues.map((queue) => queue.counts) ?? [];
    const inService = !this.stopping && this.state !== 'failed' && this.stores.opened !== undefined;
    return {
      driver: status?.driver ?? (this.settings.database ? 'database' : 'bullmq'),
      depth: counts.reduce((sum, { waiting, delayed, active }) => sum + waiting + delayed + active, 0),
      dlqDepth: counts.reduce((sum, { dead }) => sum + dead, 0),
      healthy: inService && !status?.failure && !this.workforce?.stuck,
      ...((!stats || stats.partial) && { partial: true }),
    };
  }

  protected admitEnqueue(): void {
    // A draining handler may still hand on its follow-up work.
    if (!this.stopping || (this.state === 'stopping' && isInsideHandler())) return;
    throw new QueueError('QUEUE_STOPPED', `The queue is ${this.state} and takes no new jobs`);
  }

  private async boot(): Promise<void> {
    this.state = 'starting';
    this.plans = planQueues(await this.roster.finish(), this.settings);
    const { store } = await this.stores.open();
    await this.host.reserveQueues?.(this.plans.map(({ queue }) => queue));
    if (this.stopping) return;
    this.state = 'started';
    this.startFailures = [];
    const ready = this.host.ready?.();
    if (ready) void ready.then(() => this.startWorking(store)).catch((error: unknown) => this.fail(error));
    else this.startWorking(store);
  }

  private startWorking({ driver }: Store): void {
    if (this.stopping || this.plans.length === 0) return;
    const { settings, events, telemetry } = this;
    this.workforce = new Workforce(this.plans, { settings, driver, events, telemetry, logger: this.host.logger });
  }

  private fail(error: unknown): void {
    if (this.stopping) return;
    this.state = 'failed';
    this.startFailures.push(messageOf(error));
  }

  private async shutDown(): Promise<void> {
    this.state = 'stopping';
    const deadline = performance.now() + this.settings.workerShutdownTimeoutMs;
    await this.workforce?.stop(deadline);
    const timeLeftMs = Math.max(deadline - performance.now(), MIN_ENQUEUE_DRAIN_MS);
    await withDeadline(this.producer.calls.idle(), timeLeftMs, () => undefined);
    await this.stores.close();
    this.state = 'stopped';
  }
}
