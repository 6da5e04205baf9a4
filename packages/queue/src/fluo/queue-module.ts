import type { Token } from '@fluojs/core';
import { defineModule, type ModuleType } from '@fluojs/runtime';
import { QueuePort, QueueProcessorRegistry } from '../engine/port.js';
import { QueueLifecycleService } from '../engine/queue-service.js';
import { check, checkOptions, shape } from '../jobs/rules.js';
import { APPLICATION_PARTS, Application } from './application.js';
import { createFacade } from './facade.js';
import { FluoHost } from './fluo-host.js';
import { createHealthController } from './health-route.js';
import { LifecycleHooks } from './lifecycle-hooks.js';
import {
  asyncModuleRules,
  factoryRules,
  moduleRules,
  type QueueModuleAsyncOptions,
  type QueueModuleOptions,
} from './module-options.js';
import { recordRegistration } from './registrations.js';
import { getQueueLifecycleServiceToken, getQueueToken, normalizeScope } from './tokens.js';

/** Adds a queue to a fluo application, and runs the application's `@QueueWorker` singletons on it. */
// biome-ignore lint/complexity/noStaticOnlyClass: fluo modules are classes.
export class QueueModule {
  /**
   * Makes a registration to list in a module's `imports`. With no options it uses the client of `RedisModule`.
   * @throws InvalidOptionError at once for a bad option. A missing store or a duplicate scope fails the boot.
   */
  static forRoot(options: QueueModuleOptions = {}): ModuleType {
    checkOptions('QueueModule.forRoot', options, moduleRules);
    const { global, scope, healthRoute, ...queueOptions } = options;
    return defineRegistration({ global, scope, healthRoute, useFactory: () => queueOptions });
  }

  /**
   * Like `forRoot`, with options from a factory that runs during the boot. A bad option from the factory fails the boot.
   * @throws InvalidOptionError at once for a bad option beside the factory.
   */
  static forRootAsync<Dependencies extends unknown[]>(options: QueueModuleAsyncOptions<Dependencies>): ModuleType {
    check('QueueModule.forRootAsync', 'options', options, { ...shape(asyncModuleRules), secret: true });
    return defineRegistration(options as QueueModuleAsyncOptions);
  }
}

function defineRegistration(registration: QueueModuleAsyncOptions): ModuleType {
  const { global = true, healthRoute, inject = [], useFactory } = registration;
  const scope = normalizeScope('QueueModule', registration.scope);
  const applicationToken = Symbol('queue application');
  const scopeToken = Symbol('queue scope');
  const serviceToken = getQueueLifecycleServiceToken(scope);

  async function createService(application: unknown, ...dependencies: unknown[]): Promise<QueueLifecycleService> {
    const options = await useFactory(...dependencies);
    check('QueueModule.forRootAsync', 'useFactory()', options, { ...shape(factoryRules), secret: true });
    const { clientName: _, ...engineOptions } = options;
    return new QueueLifecycleService(engineOptions, new FluoHost(application as Application, scope, options));
  }

  const fromService = (provide: Token, pick: (service: QueueLifecycleService) => unknown) => ({
    provide,
    inject: [serviceToken],
    useFactory: (service: unknown) => pick(service as QueueLifecycleService),
  });

  const exported = [
    { provide: serviceToken, inject: [applicationToken, ...inject], useFactory: createService },
    fromService(getQueueToken(scope), createFacade),
    ...(scope === undefined
      ? [
          fromService(QueuePort, ({ port }) => port),
          fromService(QueueProcessorRegistry, ({ processors }) => processors),
        ]
      : []),
  ];

  class QueueRegistration {}
  recordRegistration(QueueRegistration, scope);
  return defineModule(QueueRegistration, {
    global,
    providers: [
      { provide: applicationToken, useClass: Application, inject: APPLICATION_PARTS },
      { provide: scopeToken, useFactory: () => scope },
      {
        provide: Symbol('queue hooks'),
        useClass: LifecycleHooks,
        inject: [applicationToken, scopeToken, serviceToken],
      },
      ...exported,
    ],
    controllers: healthRoute ? [createHealthController(getQueueToken(scope), healthRoute)] : [],
    exports: exported.map(({ provide }) => provide),
  });
}
