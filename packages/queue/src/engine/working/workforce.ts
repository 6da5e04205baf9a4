import { setMaxListeners } from 'node:events';
import { withDeadline } from '../../driver/timing.js';
import type { QueuePlan } from '../work-plan.js';
import type { JobRun, RunEnvironment } from './job-run.js';
import { keepLeases } from './lease-keeper.js';
import { enforceRetention } from './retention.js';
import { Scheduler } from './scheduler.js';
import { Settler } from './settler.js';
import { WorkerLoop } from './worker-loop.js';

/** How long shutdown waits for dead letters that the store has not taken yet. */
export const DEAD_LETTER_DRAIN_TIMEOUT_MS = 5000;
/** Other outcomes get what is left of the shutdown budget, within these bounds. */
const MIN_FLUSH_MS = 500;
const MAX_FLUSH_MS = 5000;

const within = (timeoutMs: number, work: Promise<unknown>): Promise<boolean> =>
  withDeadline(
    work.then(() => true),
    timeoutMs,
    () => false,
  );

/** Everything in a process that works queues: the loops, and the chores that go with them. It starts when made. */
export class Workforce {
  private readonly shutdown = new AbortController();
  private readonly closing = new AbortController();
  private readonly environment: RunEnvironment;
  private readonly loops: readonly WorkerLoop[];
  private readonly scheduler: Scheduler;
  private readonly stopRenewing: () => void;

  constructor(plans: readonly QueuePlan[], parts: Omit<RunEnvironment, 'settler' | 'shuttingDown'>) {
    const { driver, settings } = parts;
    const shuttingDown = this.shutdown.signal;
    setMaxListeners(0, shuttingDown, this.closing.signal);
    this.environment = { ...parts, shuttingDown, settler: new Settler(driver, this.closing.signal) };
    if (settings.maxCrashes === 1) {
      parts.logger.warn('With maxCrashes: 1 every job is one crash from death, so this process runs one at a time');
    }
    this.loops = plans.map((plan) => new WorkerLoop(plan, this.environment));
    this.stopRenewing = keepLeases(driver, settings.leaseMs, () => this.runs());
    const handlers = plans.flatMap((plan) => [...plan.handlers.values()]);
    enforceRetention(driver, handlers, settings, shuttingDown);
    this.scheduler = new Scheduler(handlers, this.environment);
    void this.scheduler.run();
    for (const loop of this.loops) loop.advance();
  }

  get pendingDeadLetterWrites(): number {
    return this.closing.signal.aborted ? 0 : this.environment.settler.pendingDead.count;
  }

  get stuck(): string | undefined {
    return this.loops.find((loop) => loop.stuck)?.stuck;
  }

  /** Claiming has stopped by the time this returns its promise, which never rejects. */
  async stop(deadline: number): Promise<void> {
    this.shutdown.abort();
    for (const loop of this.loops) loop.stopClaiming();
    await this.drainRuns(deadline);
    this.stopRenewing();
    await this.flushOutcomes(deadline);
    this.closing.abort();
  }

  private runs(): JobRun[] {
    return this.loops.flatMap((loop) => loop.runs.all());
  }

  private async drainRuns(deadline: number): Promise<void> {
    const { logger, settings } = this.environment;
    const allEnded = Promise.all(this.loops.map((loop) => loop.running.idle()));
    if (await within(deadline - performance.now(), allEnded)) return;
    const runs = this.runs();
    logger.warn(
      `Shutdown timed out after ${settings.workerShutdownTimeoutMs} ms; ${runs.length} running job(s) are aborted and given back`,
    );
    for (const run of runs) run.interrupt();
  }

  private async flushOutcomes(deadline: number): Promise<void> {
    const { logger, settler } = this.environment;
    const storeCalls = [this.scheduler.firing, ...this.loops.map((loop) => loop.storeCalls)];
    const flushed = Promise.all(storeCalls.map((calls) => calls.idle())).then(() => settler.pending.idle());
    const [, deadLettersWritten] = await Promise.all([
      within(Math.min(Math.max(deadline - performance.now(), MIN_FLUSH_MS), MAX_FLUSH_MS), flushed),
      within(DEAD_LETTER_DRAIN_TIMEOUT_MS, settler.pendingDead.idle()),
    ]);
    if (!deadLettersWritten) {
      logger.error(
        `${settler.pendingDead.count} dead-letter write(s) timed out after ${DEAD_LETTER_DRAIN_TIMEOUT_MS} ms`,
      );
    }
    if (settler.pending.count > 0) {
      logger.warn(
        `The store did not take ${settler.pending.count} outcome(s); those jobs run again when their leases end`,
      );
    }
  }
}
