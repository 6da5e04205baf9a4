import { inBatches } from '../../driver/batches.js';
import type { AddResult, QueueDriver } from '../../driver/contract.js';
import type { NewJob } from '../../driver/records.js';
import { StoreError } from '../../driver/store-error.js';
import { pause, retryDelayMs } from '../../driver/timing.js';
import { EnqueueError, type EnqueueOutcome } from '../../jobs/errors.js';
import { Batcher } from '../batcher.js';
import { DebounceLines } from './debounce-lines.js';

/** The calls of one turn of the event loop. Their time runs from its end, since nothing can be sent before that. */
interface Turn {
  endedAt: number;
}

interface PendingWrite {
  readonly job: NewJob;
  readonly turn: Turn;
  answer(result: AddResult): void;
}

/** Gets jobs into the store: concurrent calls share a write, and a failed write is repeated until its time is up. */
export class JobWriter {
  // A key can be locked by someone's open transaction, so keyed jobs never share a write with the others.
  private readonly plain = this.createBatcher();
  private readonly keyed = this.createBatcher();
  private readonly debounced = new DebounceLines({
    writeFirst: (job) => this.writeShared(job),
    prepareFollowers: () => {
      const turn = this.currentTurn();
      return (jobs) => this.writeInOrder(jobs, Math.max(this.timeLeftMs({ turn }), 1));
    },
  });
  private turn: Turn | undefined;
  private lastAnswerAt = 0;

  constructor(
    private readonly driver: QueueDriver,
    private readonly timeoutMs: number,
    private readonly closed: AbortSignal,
  ) {}

  /** Resolves with the jobs' ids, or rejects with an `EnqueueError` that says what became of each. */
  async write(jobs: readonly NewJob[]): Promise<string[]> {
    const [only] = jobs;
    const results = await (only && jobs.length === 1 ? this.writeOne(only) : this.writeInOrder(jobs, this.timeoutMs));
    const cause = results.find((result) => result instanceof StoreError);
    if (!cause) return results as string[];
    throw new EnqueueError(
      jobs.map((job, index) => outcomeOf(job, results[index])),
      cause,
    );
  }

  private writeOne(job: NewJob): Promise<AddResult[]> {
    return job.debounceKey === undefined ? this.writeShared(job) : this.debounced.write(job);
  }

  private async writeShared(job: NewJob): Promise<AddResult[]> {
    const turn = this.currentTurn();
    const batcher = job.uniqueKey === undefined && job.debounceKey === undefined ? this.plain : this.keyed;
    const result = await new Promise<AddResult>((answer) => batcher.add({ job, turn, answer }));
    return typeof result === 'string' ? [result] : this.repeatFailed([job], [result], turn.endedAt + this.timeoutMs);
  }

  /** Each batch has its own deadline, so a large call is limited by the store's health and not by its own size. */
  private async writeInOrder(jobs: readonly NewJob[], firstTimeoutMs: number): Promise<AddResult[]> {
    const results: AddResult[] = [];
    for (const batch of inBatches(jobs)) {
      const timeoutMs = results.length === 0 ? firstTimeoutMs : this.timeoutMs;
      const deadline = performance.now() + timeoutMs;
      const answers = await this.repeatFailed(batch, await this.driver.add(batch, timeoutMs), deadline);
      results.push(...answers);
      if (answers.some((answer) => answer instanceof StoreError)) break;
    }
    return results;
  }

  /** Repeating is safe because the ids were made first, and a store ignores an id that it already has. */
  private async repeatFailed(jobs: readonly NewJob[], results: AddResult[], deadline: number): Promise<AddResult[]> {
    for (let failures = 1; ; failures++) {
      const indexes = results.flatMap((result, index) => (isWorthRepeating(result) ? [index] : []));
      const delayMs = retryDelayMs(Math.min(failures, 4));
      // A last try with no time to be answered would turn "not stored" into "unknown".
      if (indexes.length === 0 || performance.now() + 2 * delayMs >= deadline) return results;
      await pause(delayMs, this.closed);
      if (this.closed.aborted) return results;
      const answers = await this.driver.add(
        indexes.map((index) => jobs[index] as NewJob),
        Math.max(deadline - performance.now(), 1),
      );
      indexes.forEach((index, position) => {
        const answer = answers[position] as AddResult;
        // Once a write has gone unanswered, only a success settles the question.
        if (typeof answer === 'string' || (results[index] as StoreError).fault !== 'unanswered')
          results[index] = answer;
      });
    }
  }

  private createBatcher(): Batcher<PendingWrite> {
    return new Batcher({
      defer: (flush) => process.nextTick(flush),
      sizeOf: ({ job }) => job.payload.length,
      pipelines: () => this.driver.addsInOrder === true,
      send: (batch) => this.send(batch),
    });
  }

  private async send(batch: readonly PendingWrite[]): Promise<void> {
    const timeLeftMs = this.timeLeftMs(batch[0] as PendingWrite);
    if (timeLeftMs <= 0) {
      const expired = batch.filter((write) => this.timeLeftMs(write) <= 0);
      const error = new StoreError('unreachable', `The store answered no write for ${this.timeoutMs} ms`);
      for (const write of expired) write.answer(error);
      return expired.length < batch.length ? this.send(batch.slice(expired.length)) : undefined;
    }
    const results = await this.driver.add(
      batch.map(({ job }) => job),
      timeLeftMs,
    );
    if (results.some((result) => typeof result === 'string')) this.lastAnswerAt = performance.now();
    for (const [index, write] of batch.entries()) write.answer(results[index] as AddResult);
  }

  /** Time spent behind writes that succeed is not the store's silence, so a burst of any size gets through. */
  private timeLeftMs({ turn }: Pick<PendingWrite, 'turn'>): number {
    return this.timeoutMs - Math.max(performance.now() - Math.max(turn.endedAt, this.lastAnswerAt), 0);
  }

  private currentTurn(): Turn {
    if (this.turn) return this.turn;
    const turn = { endedAt: Number.POSITIVE_INFINITY };
    process.nextTick(() => {
      turn.endedAt = performance.now();
      this.turn = undefined;
    });
    this.turn = turn;
    return turn;
  }
}

const isWorthRepeating = (result: AddResult): boolean => typeof result !== 'string' && result.fault !== 'rejected';

function outcomeOf(job: NewJob, result: AddResult | undefined): EnqueueOutcome {
  if (typeof result === 'string') return { id: result, outcome: 'stored' };
  return { id: job.id, outcome: result?.fault === 'unanswered' ? 'unknown' : 'not-stored' };
}
