import type { CompiledModule } from '@fluojs/runtime';
import type { QueueHost } from '../engine/host.js';
import type { QueueLifecycleService } from '../engine/queue-service.js';
import { ConfigurationError } from '../jobs/errors.js';
import { APPLICATION_PARTS, type Container } from './application.js';
import { type Candidate, candidatesOf, type Provider, resolveWorkers, workerTypesOf } from './discovery.js';
import { getQueueLifecycleServiceToken, getQueueToken } from './tokens.js';

/** The part of a compiled testing module in which workers are found. */
export interface CompiledTestingModule {
  readonly container: Container;
  readonly modules: readonly CompiledModule[];
}

/** Finds a test queue's workers in a module graph that is compiled after the queue is made. */
export class TestingHost implements Omit<QueueHost, 'logger'> {
  private attached: { readonly container: Container; readonly singletons: readonly Candidate[] } | undefined;

  constructor(private readonly scope: string | undefined) {}

  attach({ container, modules }: CompiledTestingModule): void {
    const served = modules.filter(({ accessibleTokens }) => accessibleTokens.has(getQueueToken(this.scope)));
    const singletons = candidatesOf(modules).filter(
      ({ module, scope }) => scope === 'singleton' && served.includes(module),
    );
    this.attached = { container, singletons };
  }

  readonly workerTypes = (): object[] => workerTypesOf(this.graph().singletons);

  readonly workers = async (): Promise<object[]> => resolveWorkers(this.graph().container, this.graph().singletons);

  /** A testing module has no runtime tokens. `QueueModule` must be able to inject them, though it now uses almost none. */
  testingModuleProviders(service: QueueLifecycleService): Provider[] {
    const ignore = (): void => undefined;
    const logger = { log: ignore, warn: ignore, error: ignore, debug: ignore };
    const parts = [{}, [], logger, { wait: async () => undefined }, () => ignore];
    return [
      ...APPLICATION_PARTS.map((provide, index) => ({ provide, useValue: parts[index] })),
      { provide: getQueueLifecycleServiceToken(this.scope), useValue: service },
    ];
  }

  /** A real boot has the runtime tokens, and so can attach itself. */
  applicationProviders(service: QueueLifecycleService): Provider[] {
    const useFactory = (container: unknown, modules: unknown): QueueLifecycleService => {
      this.attach({ container, modules } as CompiledTestingModule);
      return service;
    };
    return [{ provide: getQueueLifecycleServiceToken(this.scope), inject: APPLICATION_PARTS.slice(0, 2), useFactory }];
  }

  private graph(): NonNullable<TestingHost['attached']> {
    if (this.attached) return this.attached;
    throw new ConfigurationError('The test queue does not know your workers yet: call attach(module) after compile()');
  }
}
