import { createQueuePlatformStatusSnapshot } from '@fluojs/queue/standalone';
import { expect, it } from 'vitest';

const working = {
  lifecycleState: 'started',
  workersDiscovered: 2,
  workersReady: 2,
  queuesReady: 2,
  pendingDeadLetterWrites: 0,
  workerShutdownTimeoutMs: 30_000,
};

it.each([
  [{}, 'ready', 'healthy'],
  [{ pendingDeadLetterWrites: 1 }, 'ready', 'degraded'],
  [{ workersReady: 1 }, 'degraded', 'degraded'],
  [{ storeFailure: 'Redis is unavailable' }, 'not-ready', 'unhealthy'],
  [{ checks: [{ name: 'redis', status: 'fail' }] }, 'ready', 'healthy'],
  [{ workerStartFailures: 1 }, 'not-ready', 'unhealthy'],
  [{ lifecycleState: 'idle' }, 'not-ready', 'unhealthy'],
  [{ lifecycleState: 'starting' }, 'degraded', 'degraded'],
  [{ lifecycleState: 'stopping' }, 'not-ready', 'degraded'],
  [{ lifecycleState: 'stopped' }, 'not-ready', 'unhealthy'],
  [{ lifecycleState: 'failed' }, 'not-ready', 'unhealthy'],
])('judges %o to be %s and %s', (facts, readiness, health) => {
  expect(createQueuePlatformStatusSnapshot({ ...working, ...facts })).toMatchObject({
    readiness: { status: readiness, critical: true },
    health: { status: health },
    ownership: { ownsResources: true, externallyManaged: false },
    details: { dependencies: ['redis.default'], deadLetterDrainTimeoutMs: 5000, workerShutdownTimeoutMs: 30_000 },
  });
});
