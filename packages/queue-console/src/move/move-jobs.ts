import { pause, type QueueDriver, type QueueStats, STORE_CALL_TIMEOUT_MS } from '@fluojs/queue/driver';
import { HOLD_MS, type MovableState, type MoveStores, POLL_MS, QueueMove } from './queue-move.js';

export interface MovePlan {
  /** None means every queue that Redis knows. */
  readonly queues: readonly string[];
  /** How long running jobs get, all together, to finish or be recovered. */
  readonly waitMs: number;
  /** Moves the jobs that are still running after that, which then run again. */
  readonly takeActive: boolean;
  /** Ends the move between two batches, when no job is in both stores. */
  readonly signal: AbortSignal;
  onProgress(moved: number, expected: number): void;
}

export interface MoveReport {
  readonly queue: string;
  readonly moved: Readonly<Record<MovableState, number>>;
  /** The states in which Redis still has jobs. */
  readonly left: readonly MovableState[];
}

/** Carries the unfinished and dead jobs, and the pause state, of Redis's queues to Postgres. */
export async function moveJobs(stores: MoveStores, plan: MovePlan): Promise<MoveReport[]> {
  const { redis, database } = stores;
  const names = plan.queues.length > 0 ? plan.queues : (await redis.stats()).queues.map(({ queue }) => queue);
  const progress = { moved: 0, expected: 0 };
  const onMoved = (count: number): void => {
    progress.moved += count;
    plan.onProgress(progress.moved, Math.max(progress.moved, progress.expected));
  };
  const moves = [...new Set(names)].map((queue) => new QueueMove(stores, queue, plan.signal, onMoved));

  const stats = (await watchQueues(redis, moves)).filter(({ queue }) => names.includes(queue));
  progress.expected = stats.reduce((sum, { counts }) => sum + counts.waiting + counts.delayed + counts.dead, 0);
  const paused = stats.filter((each) => each.paused).map(({ queue }) => queue);
  // First, so that no job of a paused queue gets a chance to run.
  for (const queue of paused) await database.setPaused(queue, true);

  for (const move of moves) await move.moveIdle();
  const deadline = Date.now() + plan.waitMs;
  for (const move of moves) {
    await move.awaitActive(deadline);
    if (plan.takeActive) await move.moveAll('active');
    await move.moveIdle();
  }
  if (progress.moved > 0) await pause(HOLD_MS);

  const reports: MoveReport[] = [];
  for (const move of moves) {
    const left = await move.remaining();
    // Or a later run would pause again a queue that has been resumed in Postgres.
    if (left.length === 0 && paused.includes(move.queue)) await redis.setPaused(move.queue, false);
    reports.push({ queue: move.queue, moved: move.moved, left });
  }
  return reports;
}

/**
 * Subscribes, until the driver closes, to each queue that has jobs, and gives Redis's figures. A subscriber returns
 * the jobs of dead workers to `waiting`, and makes a queue that another program wrote show in the figures.
 */
async function watchQueues(redis: QueueDriver, moves: readonly QueueMove[]): Promise<QueueStats[]> {
  const watched: string[] = [];
  for (const move of moves) if ((await move.remaining()).length > 0) watched.push(move.queue);
  for (const queue of watched) redis.subscribe({ queue, names: [], onWork() {} });

  for (const deadline = Date.now() + STORE_CALL_TIMEOUT_MS; Date.now() < deadline; await pause(POLL_MS)) {
    const { queues } = await redis.stats();
    if (watched.every((name) => queues.some(({ queue }) => queue === name))) return queues;
  }
  throw new Error('Redis takes no writes, so no job can leave it.');
}
