import type { PlatformComponent, PlatformSnapshot } from '@fluojs/runtime';
import type { QueueLifecycleService } from '../engine/queue-service.js';
import { createQueuePlatformStatusSnapshot, type QueuePlatformStatusSnapshot } from '../engine/status.js';
import { ConfigurationError } from '../jobs/errors.js';
import { describeScope, normalizeScope } from './tokens.js';

/** fluo hands a component nothing, so it finds its queue here, between the boot hooks and the end of the boot. */
const booting = new Map<QueueLifecycleService, string | undefined>();

const BEFORE_BOOT = createQueuePlatformStatusSnapshot({
  lifecycleState: 'idle',
  dependencyId: null,
  workersDiscovered: 0,
  workersReady: 0,
  queuesReady: 0,
  pendingDeadLetterWrites: 0,
  workerShutdownTimeoutMs: 0,
});

export function offerToPlatform(
  scope: string | undefined,
  service: QueueLifecycleService,
  booted: Promise<void>,
): void {
  const withdraw = (): boolean => booting.delete(service);
  booting.set(service, scope);
  booted.then(withdraw, withdraw);
}

function findBootingService(scope: string | undefined): QueueLifecycleService {
  const [service, ...others] = [...booting.keys()].filter((each) => booting.get(each) === scope);
  if (service && others.length === 0) return service;
  const problem = service
    ? `several applications with ${describeScope(scope)} are booting at once; boot them one after another`
    : `the application has no QueueModule with ${describeScope(scope)}`;
  throw new ConfigurationError(`queuePlatformComponent: ${problem}`);
}

function platformState({ details, readiness }: QueuePlatformStatusSnapshot): PlatformSnapshot['state'] {
  if (details.lifecycleState === 'idle') return 'created';
  if (details.lifecycleState === 'started') return readiness.status === 'ready' ? 'ready' : 'degraded';
  return details.lifecycleState;
}

/**
 * Pass this in the bootstrap's `platform: { components }`. It shows the queue's status to fluo's readiness and health
 * checks, and drains running jobs before any `onModuleDestroy`. The boot fails if no registration has this scope.
 */
export function queuePlatformComponent(scope?: string): PlatformComponent {
  const name = normalizeScope('queuePlatformComponent', scope);
  const identity = { id: name === undefined ? 'queue' : `queue.${name}`, kind: 'queue' };
  let service: QueueLifecycleService | undefined;
  const status = (): QueuePlatformStatusSnapshot => service?.createPlatformStatusSnapshot() ?? BEFORE_BOOT;

  return {
    ...identity,
    state: () => platformState(status()),
    validate: () => ({ ok: true, issues: [] }),
    start: async () => {
      service = findBootingService(name);
    },
    stop: async () => service?.stop(),
    ready: async () => status().readiness,
    health: async () => status().health,
    snapshot: () => {
      const current = status();
      return {
        ...identity,
        ...current,
        state: platformState(current),
        dependencies: [...current.details.dependencies],
        telemetry: { namespace: 'fluo.queue', tags: { scope: name ?? 'default' } },
      };
    },
  };
}
