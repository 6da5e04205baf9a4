import { postgresDriver } from '@fluojs/queue-db';

/** A Postgres driver with no engine above it, and its source of tasks. Resolves once there is one to claim. */
export function untilClaimable(scene, { postgres }) {
  const driver = postgresDriver(postgres).createDriver({ logger: console, leaseMs: 60_000, deadLetterMaxEntries: 1 });
  scene.defer(() => driver.close());
  return new Promise((resolve) => {
    const source = driver.subscribe({ queue: 'task', names: ['task'], onWork: () => resolve({ driver, source }) });
  });
}
