import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import type { QueueDriver } from '../../driver/contract.js';
import { type ClaimedJob, type Outcome, released } from '../../driver/records.js';
import { InvalidPayloadError, NonRetryableError, QueueError } from '../../jobs/errors.js';
import type { QueueLogger } from '../../jobs/logger.js';
import { isObject } from '../../jobs/rules.js';
import { checkSchema } from '../../jobs/schema.js';
import type { EventHub } from '../events.js';
import { readPayload } from '../job-notes.js';
import type { QueueSettings } from '../queue-options.js';
import type { RunTrace, Telemetry } from '../telemetry.js';
import type { Handler } from '../work-plan.js';
import { enterFinalRunGate, GATE_PATIENCE_MS, leaveFinalRunGate } from './final-run-gate.js';
import { announce, outcomeOfReturn, outcomeOfThrow } from './outcomes.js';
import { RunContext, RunControls } from './run-context.js';
import type { Settler } from './settler.js';

/** How long an aborted handler may take to clean up before its slot goes to the next job. */
const ABORT_GRACE_MS = 500;

/** What all the runs of one queue service share. */
export interface RunEnvironment {
  readonly settings: QueueSettings;
  readonly driver: QueueDriver;
  readonly settler: Settler;
  readonly events: EventHub;
  readonly logger: QueueLogger;
  readonly telemetry: Telemetry;
  readonly shuttingDown: AbortSignal;
}

const currentRun = new AsyncLocalStorage<JobRun>();

export const isInsideHandler = (): boolean => currentRun.getStore()?.ended === false;

/**
 * One attempt at one job. It ends exactly once: when the handler returns or throws, or, for a handler that ignores its
 * signal, shortly after a timeout or a lost lease and at once at the shutdown deadline.
 */
export class JobRun {
  ended = false;
  /** When the lease was last known to be this process's. */
  confirmedAt: number;
  renewing = false;
  private leaseLost = false;
  private holdsGate = false;
  private timer: NodeJS.Timeout | undefined;
  private trace: RunTrace | undefined;
  private usedControls: RunControls | undefined;

  constructor(
    readonly job: ClaimedJob,
    readonly startedAt: number,
    private readonly handler: Handler,
    private readonly environment: RunEnvironment,
    private readonly onEnd: (run: JobRun) => void,
  ) {
    this.confirmedAt = startedAt;
  }

  get controls(): RunControls {
    this.usedControls ??= new RunControls(this.job, this.environment.driver);
    return this.usedControls;
  }

  start(): void {
    const { job } = this;
    const { maxCrashes } = this.environment.settings;
    if (job.crashes < maxCrashes - 1) {
      this.invoke();
    } else if (job.finalRunCrashed && job.crashes >= maxCrashes) {
      const error = new QueueError('JOB_CRASHED', `The process running this job died or stalled ${job.crashes} times`);
      this.end({ kind: 'dead', job, attemptsMade: job.attemptsMade, failure: { message: error.message } }, error);
    } else {
      void this.startFinalRun();
    }
  }

  /** The store says that the job was cancelled or taken over. */
  loseLease(): void {
    if (this.ended || this.leaseLost) return;
    this.leaseLost = true;
    this.abort(new QueueError('JOB_LEASE_LOST', 'The job was cancelled, or its lease passed to another process'));
  }

  /** The store has been silent for a whole lease. The run keeps its slot, since the lease may turn out to have held. */
  doubtLease(): void {
    if (!this.ended)
      this.controls.abort(new QueueError('JOB_LEASE_LOST', "The job's lease could not be renewed in time"));
  }

  interrupt(): void {
    this.controls.abort(new QueueError('JOB_INTERRUPTED', 'The queue stopped before the job finished'));
    this.end(released(this.job), undefined);
  }

  /** Only a crash during a marked run kills a job, so one that merely waited nearby is never blamed. */
  private async startFinalRun(): Promise<void> {
    const { driver, shuttingDown } = this.environment;
    if (!(await enterFinalRunGate())) return this.end(released(this.job, GATE_PATIENCE_MS), undefined);
    if (this.ended) return leaveFinalRunGate();
    this.holdsGate = true;
    const marked = !shuttingDown.aborted && (await driver.annotate(this.job, { finalRun: true })) === 'done';
    if (!marked || this.usedControls?.abortReason) this.end(released(this.job), undefined);
    else if (!this.ended) this.invoke();
  }

  private invoke(): void {
    const { timeoutMs } = this.handler.options;
    if (timeoutMs !== undefined) {
      const timeOut = (): void =>
        this.abort(new QueueError('JOB_TIMED_OUT', `The job timed out after ${timeoutMs} ms`));
      this.timer = setTimeout(timeOut, timeoutMs);
    }
    let result: Promise<unknown>;
    try {
      this.trace = this.environment.telemetry.traceRun(this.job);
      // A scope of its own keeps what a handler sets with `enterWith`, such as a tenant, from the jobs that follow.
      result = Promise.resolve(new AsyncResource('QueueJob').runInAsyncScope(this.callHandler, this));
    } catch (error) {
      result = Promise.reject(error);
    }
    result.then(
      (value) => this.finish(true, value),
      (error: unknown) => this.finish(false, error),
    );
  }

  private callHandler(): unknown {
    currentRun.enterWith(this);
    return this.trace ? this.trace.within(() => this.handlePayload()) : this.handlePayload();
  }

  private handlePayload(): unknown {
    const { schema, name } = this.handler.definition;
    const payload = this.readPayload();
    if (!schema) return this.handle(payload);
    return checkSchema(schema, payload, name).then(
      () => this.handle(payload),
      (error: unknown) => {
        throw error instanceof InvalidPayloadError ? new NonRetryableError(error.message, { cause: error }) : error;
      },
    );
  }

  private readPayload(): unknown {
    try {
      return readPayload(this.job);
    } catch {
      throw new NonRetryableError('The stored payload is not JSON');
    }
  }

  private handle(payload: unknown): unknown {
    const { prototype } = this.handler;
    if (prototype && !isObject(payload)) throw new NonRetryableError('The stored payload is not an object');
    const job: unknown = prototype ? Object.setPrototypeOf(payload, prototype) : payload;
    return this.handler.handle(job, new RunContext(this.job, this));
  }

  private abort(reason: QueueError): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.finish(false, reason), ABORT_GRACE_MS);
    this.controls.abort(reason);
  }

  private finish(returned: boolean, value: unknown): void {
    if (this.ended) return;
    const { job, environment, usedControls: controls } = this;
    const aborted = controls?.abortReason;
    if (aborted?.code === 'JOB_TIMED_OUT') {
      this.end(outcomeOfThrow(job, aborted, environment.shuttingDown.aborted), aborted);
    } else if (aborted && (!returned || controls?.signalObserved)) {
      // A handler that saw its signal may have returned with the work half done.
      this.end(released(job), undefined);
    } else if (returned) {
      this.end(outcomeOfReturn(job, this.handler, value, environment), value);
    } else {
      this.end(outcomeOfThrow(job, value, environment.shuttingDown.aborted), value);
    }
  }

  private end(outcome: Outcome, value: unknown): void {
    if (this.ended) return;
    this.ended = true;
    clearTimeout(this.timer);
    this.trace?.end(this.leaseLost ? 'lost' : outcome.kind, value);
    const onSettled = (recorded: boolean): void => {
      // Until the outcome is stored, a crash would still be put down to this job.
      if (this.holdsGate) leaveFinalRunGate();
      if (recorded) announce(outcome, value, this.environment);
    };
    const savingProgress = this.usedControls?.close();
    if (this.leaseLost) onSettled(false);
    else this.environment.settler.add({ outcome, onSettled }, savingProgress);
    this.onEnd(this);
  }
}
