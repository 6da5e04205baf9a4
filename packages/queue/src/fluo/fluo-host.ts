import type { CompiledModule } from '@fluojs/runtime';
import type { QueueHost } from '../engine/host.js';
import { withDefaults } from '../engine/queue-options.js';
import type { QueueLogger } from '../jobs/logger.js';
import type { Application } from './application.js';
import { type Candidate, candidatesOf, resolveWorkers, workerTypesOf } from './discovery.js';
import type { QueueFactoryOptions } from './module-options.js';
import { type ApplicationRedis, findRedisClient } from './redis-client.js';
import { modulesThatReach, registrationsOf, soleRegistration } from './registrations.js';
import { reserve } from './reservations.js';

/** Presents a fluo application to the engine, as one registration sees it. */
export class FluoHost implements QueueHost {
  readonly logger: QueueLogger;
  private readonly modules: readonly CompiledModule[];
  private readonly singletons: readonly Candidate[];
  private applicationRedis: ApplicationRedis | undefined;

  constructor(
    private readonly application: Application,
    private readonly scope: string | undefined,
    private readonly options: QueueFactoryOptions,
  ) {
    const context = scope === undefined ? 'Queue' : `Queue:${scope}`;
    this.logger = {
      log: (message) => application.logger.log(message, context),
      warn: (message) => application.logger.warn(message, context),
      error: (message) => application.logger.error(message, undefined, context),
    };

    const registration = soleRegistration(application, scope);
    const candidates = candidatesOf(application.modules);
    this.modules = modulesThatReach(application, registration);
    this.singletons = candidates.filter(({ module, scope }) => scope === 'singleton' && this.modules.includes(module));
    // One registration speaks for all, so that each warning appears once.
    if (registration === registrationsOf(application)[0]) this.warnOfIdleWorkers(candidates);
  }

  workerTypes(): object[] {
    return workerTypesOf(this.singletons);
  }

  workers(): Promise<object[]> {
    return resolveWorkers(this.application.container, this.singletons);
  }

  async redisClient(): Promise<ApplicationRedis | undefined> {
    this.applicationRedis = await findRedisClient(this.application.container, this.modules, this.options.clientName);
    return this.applicationRedis;
  }

  reserveQueues(queues: readonly string[]): void {
    const { driver, redis, prefix, database } = withDefaults(this.options);
    reserve(this.application.container, {
      scope: this.scope,
      queues,
      redis: driver === 'database' ? undefined : (redis ?? this.applicationRedis?.client),
      prefix,
      databaseLocation: database?.location,
    });
  }

  ready(): Promise<void> {
    return this.application.readySignal.wait();
  }

  private warnOfIdleWorkers(candidates: readonly Candidate[]): void {
    const served = new Set(
      registrationsOf(this.application).flatMap((each) => modulesThatReach(this.application, each)),
    );
    for (const { workerType, module, scope } of candidates) {
      if (!workerType) continue;
      const skipped = `Skipping the worker ${workerType.name} in ${module.type.name}`;
      if (scope !== 'singleton') this.logger.warn(`${skipped}: it is ${scope}-scoped, and only singletons work jobs`);
      else if (!served.has(module)) this.logger.warn(`${skipped}: that module does not import a QueueModule`);
    }
  }
}
