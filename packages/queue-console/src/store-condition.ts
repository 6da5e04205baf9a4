import type { DriverName, Queue, QueueCheck, QueueLifecycleService } from '@fluojs/queue/standalone';
import { STORE_LABELS } from './format.js';

/** The `Queue` facade, or the service, which can also say how each store is doing. */
export type ObservedQueue = Queue & Partial<Pick<QueueLifecycleService, 'createPlatformStatusSnapshot'>>;

export interface StoreCheck extends Omit<QueueCheck, 'name'> {
  readonly driver: DriverName;
}

/** Which store is live, and what is wrong. */
export interface StoreCondition {
  readonly driver: DriverName;
  readonly level: 'healthy' | 'degraded' | 'down';
  readonly summary: string;
  /** Empty for the facade. */
  readonly stores: readonly StoreCheck[];
}

/** The snapshot is free, while `health()` counts every job once more. */
async function observe(queue: ObservedQueue): Promise<{ driver: DriverName; healthy: boolean; stores: StoreCheck[] }> {
  const snapshot = queue.createPlatformStatusSnapshot?.();
  const driver = snapshot?.details.driver;
  if (!snapshot || !driver) return { ...(await queue.health()), stores: [] };
  const stores = (snapshot.health.checks ?? []).map(
    ({ name, ...check }): StoreCheck => ({ driver: name === 'redis' ? 'bullmq' : 'database', ...check }),
  );
  // A queue that is only read from is never started, which its snapshot holds against it.
  const healthy =
    snapshot.details.lifecycleState === 'idle'
      ? stores.every((store) => store.driver !== driver || store.status !== 'fail')
      : snapshot.health.status !== 'unhealthy';
  return { driver, healthy, stores };
}

/** `partial` comes from a `stats()` call just before, which has also opened the stores. It never rejects. */
export async function readStoreCondition(queue: ObservedQueue, partial: boolean | undefined): Promise<StoreCondition> {
  const { driver, healthy, stores } = await observe(queue);
  const live = STORE_LABELS[driver];
  const condition = (level: StoreCondition['level'], summary: string) => ({ driver, level, summary, stores });

  if (!healthy) return condition('down', `The queue is not working on ${live}`);
  if (partial || stores.some((store) => store.driver !== driver && store.status === 'fail')) {
    return condition(
      'degraded',
      driver === 'database' ? 'Failed over to Postgres' : 'Running on Redis, with Postgres down',
    );
  }
  return condition(stores.every(({ status }) => status === 'pass') ? 'healthy' : 'degraded', `Running on ${live}`);
}
