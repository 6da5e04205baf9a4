import type { LeaseResult, QueueDriver } from '../../driver/contract.js';
import { type ClaimedJob, type Outcome, released } from '../../driver/records.js';
import { pause, retryDelayMs } from '../../driver/timing.js';
import { Activity } from '../activity.js';
import { Batcher } from '../batcher.js';

/** Past this many unsent outcomes, claiming waits: a crash would make all of them run again. */
const MAX_BACKLOG = 4000;

/** An outcome on its way to the store. */
export interface Settlement {
  readonly outcome: Outcome;
  /** `recorded` is false if the lease was lost first. */
  onSettled(recorded: boolean): void;
}

/** Writes outcomes in batches, and keeps at each one until the store answers for it or the queue closes. */
export class Settler {
  readonly pending = new Activity();
  readonly pendingDead = new Activity();
  private readonly waitingForRoom: (() => void)[] = [];
  private readonly batcher = new Batcher<Settlement>({
    defer: setImmediate,
    sizeOf: ({ outcome }) => sizeOf(outcome),
    send: (batch) => this.send(batch),
  });
  private failuresInARow = 0;

  constructor(
    private readonly driver: QueueDriver,
    private readonly closed: AbortSignal,
  ) {}

  /** `after` is a write about the same job that must reach the store first. */
  add(settlement: Settlement, after?: Promise<void>): void {
    this.pending.begin();
    if (settlement.outcome.kind === 'dead') this.pendingDead.begin();
    if (after) void after.then(() => this.batcher.add(settlement));
    else this.batcher.add(settlement);
  }

  /** Gives unstarted jobs back, and resolves once the store has answered for all of them. */
  release(jobs: readonly ClaimedJob[]): Promise<void> {
    const unanswered = new Activity();
    const onSettled = (): void => unanswered.end();
    for (const job of jobs) {
      unanswered.begin();
      this.add({ outcome: released(job), onSettled });
    }
    return unanswered.idle();
  }

  /** Something to wait for before claiming more, if the store is behind on outcomes. */
  room(): Promise<void> | undefined {
    return this.batcher.backlog > MAX_BACKLOG ? new Promise((wake) => this.waitingForRoom.push(wake)) : undefined;
  }

  private async send(batch: readonly Settlement[]): Promise<void> {
    if (this.batcher.backlog <= MAX_BACKLOG) for (const wake of this.waitingForRoom.splice(0)) wake();
    const results: readonly LeaseResult[] = this.closed.aborted
      ? batch.map(() => 'lost')
      : await this.driver.settle(batch.map(({ outcome }) => outcome));
    const failed: Settlement[] = [];
    batch.forEach((settlement, index) => {
      if (results[index] === 'failed') failed.push(settlement);
      else this.finish(settlement, results[index] === 'done');
    });
    if (failed.length > 0) void this.resend(failed);
    else this.failuresInARow = 0;
  }

  private finish(settlement: Settlement, recorded: boolean): void {
    if (settlement.outcome.kind === 'dead') this.pendingDead.end();
    settlement.onSettled(recorded);
    this.pending.end();
  }

  /** The wait happens outside the batcher, so outcomes for a store that is down do not hold up those for the other. */
  private async resend(settlements: readonly Settlement[]): Promise<void> {
    await pause(retryDelayMs(++this.failuresInARow), this.closed);
    for (const settlement of settlements) this.batcher.add(settlement);
  }
}

function sizeOf(outcome: Outcome): number {
  if (outcome.kind === 'completed') return outcome.result?.length ?? 0;
  if (outcome.kind === 'released') return 0;
  // A dead letter may repeat the payload.
  const payloadBytes = outcome.kind === 'dead' ? outcome.job.payload.length : 0;
  return payloadBytes + outcome.failure.message.length + (outcome.failure.stack?.length ?? 0);
}
