import type { DriverName, QueueCheck } from '../stores/store.js';
import { DEAD_LETTER_DRAIN_TIMEOUT_MS } from './working/workforce.js';

/** Where a queue is between its creation and its shutdown. */
export type QueueLifecycleState = 'idle' | 'starting' | 'started' | 'stopping' | 'stopped' | 'failed';

/** The facts from which a status snapshot is made. */
export interface QueueStatusAdapterInput {
  readonly lifecycleState: QueueLifecycleState;
  /** The id of the Redis client, or `null` for a queue without Redis. Default: `redis.default`. */
  readonly dependencyId?: string | null | undefined;
  /** The workers that this process is to run. */
  readonly workersDiscovered: number;
  readonly workersReady: number;
  readonly queuesReady: number;
  readonly pendingDeadLetterWrites: number;
  readonly workerShutdownTimeoutMs: number;
  /** Default: 0. */
  readonly workerStartFailures?: number | undefined;
  readonly lastWorkerStartFailure?: string | undefined;
  /** The live store. Default: none chosen yet. */
  readonly driver?: DriverName | undefined;
  /** Why the live store gives no work. Default: it works. */
  readonly storeFailure?: string | undefined;
  /** One finding per store. Default: none. */
  readonly checks?: readonly QueueCheck[] | undefined;
}

interface Report<Status> {
  readonly status: Status;
  readonly reason?: string;
  readonly checks?: QueueCheck[];
}

type Readiness = 'ready' | 'not-ready' | 'degraded';
type Health = 'healthy' | 'unhealthy' | 'degraded';

/** A queue's condition, in the shape that fluo's platform shell uses. */
export interface QueuePlatformStatusSnapshot {
  readonly readiness: Report<Readiness> & { readonly critical: boolean };
  readonly health: Report<Health>;
  readonly ownership: { readonly ownsResources: boolean; readonly externallyManaged: boolean };
  readonly details: {
    readonly lifecycleState: QueueLifecycleState;
    readonly driver: DriverName | undefined;
    readonly dependencies: string[];
    readonly workersDiscovered: number;
    readonly workersReady: number;
    readonly queuesReady: number;
    readonly pendingDeadLetterWrites: number;
    readonly deadLetterDrainTimeoutMs: number;
    readonly workerShutdownTimeoutMs: number;
    readonly workerStartFailures: number;
    readonly lastWorkerStartFailure: string | undefined;
  };
}

/** Applies the readiness and health rules to a queue's facts. It reads nothing and never throws. */
export function createQueuePlatformStatusSnapshot(input: QueueStatusAdapterInput): QueuePlatformStatusSnapshot {
  const [readiness, health, reason] = judge(input);
  const { dependencyId = 'redis.default', workerStartFailures = 0 } = input;
  const checks = input.checks?.length ? { checks: [...input.checks] } : {};
  return {
    readiness: { status: readiness, critical: true, ...(readiness !== 'ready' && { reason }), ...checks },
    health: { status: health, ...(health !== 'healthy' && { reason }), ...checks },
    ownership: { ownsResources: true, externallyManaged: false },
    details: {
      lifecycleState: input.lifecycleState,
      driver: input.driver,
      dependencies: dependencyId === null ? [] : [dependencyId],
      workersDiscovered: input.workersDiscovered,
      workersReady: input.workersReady,
      queuesReady: input.queuesReady,
      pendingDeadLetterWrites: input.pendingDeadLetterWrites,
      deadLetterDrainTimeoutMs: DEAD_LETTER_DRAIN_TIMEOUT_MS,
      workerShutdownTimeoutMs: input.workerShutdownTimeoutMs,
      workerStartFailures,
      lastWorkerStartFailure: input.lastWorkerStartFailure,
    },
  };
}

function judge(input: QueueStatusAdapterInput): [Readiness, Health, reason?: string] {
  const state = input.lifecycleState;
  if (state === 'stopped') return ['not-ready', 'unhealthy', 'The queue has stopped.'];
  if (state === 'stopping') return ['not-ready', 'degraded', 'The queue is shutting down.'];
  if (state === 'failed' || input.workerStartFailures) {
    return ['not-ready', 'unhealthy', `The queue failed to start: ${input.lastWorkerStartFailure ?? 'cause unknown'}`];
  }
  if (state === 'idle') return ['not-ready', 'unhealthy', 'The queue has not started.'];
  if (state === 'starting') return ['degraded', 'degraded', 'The queue is starting.'];
  if (input.storeFailure) return ['not-ready', 'unhealthy', input.storeFailure];
  if (input.workersReady < input.workersDiscovered) {
    return ['degraded', 'degraded', 'Workers are waiting for the application to finish booting.'];
  }
  if (input.pendingDeadLetterWrites > 0) return ['ready', 'degraded', 'Dead letters are waiting to be written.'];
  return ['ready', 'healthy'];
}
