import { setImmediate as nextTurn } from 'node:timers/promises';
import type { QueueDriver } from '../../driver/contract.js';
import type { ClaimedJob } from '../../driver/records.js';
import type { QueueError } from '../../jobs/errors.js';
import type { JobContext } from '../../jobs/job-context.js';
import { encodePayload } from '../../jobs/payload.js';

const MAX_PROGRESS_BYTES = 64 * 1024;

/** The signal and the progress of one run. Most handlers use neither, so this is made on first use. */
export class RunControls {
  private readonly controller = new AbortController();
  private unsavedProgress: string | undefined;
  /** The handler has asked for its signal, so returning after an abort may mean that it gave up. */
  signalObserved = false;
  private saving: Promise<void> | undefined;
  private closed = false;

  constructor(
    private readonly job: ClaimedJob,
    private readonly driver: QueueDriver,
  ) {}

  observeSignal(): AbortSignal {
    this.signalObserved = true;
    return this.controller.signal;
  }

  get abortReason(): QueueError | undefined {
    return this.controller.signal.reason;
  }

  abort(reason: QueueError): void {
    this.controller.abort(reason);
  }

  /** Ignores later progress, which could hold back the outcome for ever. Gives the write that is under way, if any. */
  close(): Promise<void> | undefined {
    this.closed = true;
    return this.saving;
  }

  readonly progress = (value: unknown): Promise<void> => {
    // A loop that awaits nothing else must still let the process breathe.
    if (this.closed) return nextTurn();
    this.unsavedProgress = encodePayload(value ?? null, this.job.name, MAX_PROGRESS_BYTES, 'progress').json;
    this.saving ??= this.saveProgress();
    return this.saving;
  };

  private async saveProgress(): Promise<void> {
    for (let progress = this.unsavedProgress; progress !== undefined; progress = this.unsavedProgress) {
      this.unsavedProgress = undefined;
      await this.driver.annotate(this.job, { progress });
    }
    this.saving = undefined;
  }
}

/** The face that a run shows to its handler. */
export class RunContext implements JobContext {
  readonly id: string;
  readonly attempt: number;
  readonly maxAttempts: number;
  readonly #run: { readonly controls: RunControls };

  constructor(job: ClaimedJob, run: { readonly controls: RunControls }) {
    this.id = job.id;
    this.attempt = job.attemptsMade + 1;
    this.maxAttempts = job.maxAttempts;
    this.#run = run;
  }

  get signal(): AbortSignal {
    return this.#run.controls.observeSignal();
  }

  get progress(): JobContext['progress'] {
    return this.#run.controls.progress;
  }
}
