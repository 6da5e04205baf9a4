import type { Token } from '@fluojs/core';
import type { Provider } from '../../core/src/types.js';
import { Container } from './container.js';
import { describe, fluoError } from './errors.js';
import {
  APPLICATION_LOGGER,
  BOOTSTRAP_READY_SIGNAL,
  COMPILED_MODULES,
  RUNTIME_CLEANUP_REGISTRATION,
  RUNTIME_CONTAINER,
} from './internal.js';
import { type CompiledModule, compileModuleGraph, type ModuleType } from './module-graph.js';
import type { PlatformComponent } from './platform.js';
import { type Binding, toBinding } from './providers.js';

export interface ApplicationLogger {
  log(message: string, context?: string): void;
  warn(message: string, context?: string): void;
  debug(message: string, context?: string): void;
  error(message: string, error?: unknown, context?: string): void;
}

interface BootstrapOptions {
  rootModule: ModuleType;
  logger?: ApplicationLogger;
  providers?: Provider[];
  platform?: { components?: PlatformComponent[] };
}

interface Application {
  container: Container;
  modules: CompiledModule[];
  get<T>(token: Token<T>): Promise<T>;
  close(signal?: string): Promise<void>;
}

type Hook = 'onModuleInit' | 'onApplicationBootstrap' | 'onModuleDestroy' | 'onApplicationShutdown';
type Hooked = Partial<Record<Hook, (signal?: string) => unknown>> | null | undefined;

const consoleLogger: ApplicationLogger = {
  log: (message, context) => console.log(`[${context}] ${message}`),
  warn: (message, context) => console.warn(`[${context}] ${message}`),
  debug: (message, context) => console.debug(`[${context}] ${message}`),
  error: (message, error, context) => console.error(`[${context}] ${message}`, error ?? ''),
};

const RUNTIME_TOKENS = [
  APPLICATION_LOGGER,
  BOOTSTRAP_READY_SIGNAL,
  COMPILED_MODULES,
  RUNTIME_CLEANUP_REGISTRATION,
  RUNTIME_CONTAINER,
];

/** The providers in force, in hook order: the bootstrap's own, then each module's. */
function winningBindings(modules: CompiledModule[], overrides: Binding[], onDuplicate: (token: Token) => void) {
  const declared = modules.flatMap(({ definition }) => definition.providers ?? []).map(toBinding);
  const winners = declared.filter((binding) => {
    const isLast = binding.multi || binding === declared.findLast(({ token }) => token === binding.token);
    if (!isLast) onDuplicate(binding.token);
    return isLast && !overrides.some(({ token }) => token === binding.token);
  });
  return [...overrides, ...winners];
}

export async function bootstrapApplication(options: BootstrapOptions): Promise<Application> {
  const { logger = consoleLogger, platform: { components = [] } = {} } = options;
  const overrides = (options.providers ?? []).map(toBinding);
  const modules = compileModuleGraph(options.rootModule, [...RUNTIME_TOKENS, ...overrides.map(({ token }) => token)]);
  const bindings = winningBindings(modules, overrides, (token) =>
    logger.warn(`Duplicate provider token ${describe(token)}.`, 'BootstrapModule'),
  );

  const container = new Container();
  const cleanups = new Set<() => void>();
  let handOff: (outcome?: Promise<void>) => void = () => {};
  const ready = new Promise<void>((resolve) => {
    handOff = resolve;
  });
  // A failed boot rejects the signal whether or not anything waits for it.
  ready.catch(() => {});
  const registerCleanup = (cleanup: () => void) => {
    cleanups.add(cleanup);
    return () => cleanups.delete(cleanup);
  };
  const builtIn: Provider[] = [
    { provide: APPLICATION_LOGGER, useValue: logger },
    { provide: BOOTSTRAP_READY_SIGNAL, useValue: { wait: () => ready } },
    { provide: COMPILED_MODULES, useValue: modules },
    { provide: RUNTIME_CLEANUP_REGISTRATION, useValue: registerCleanup },
    { provide: RUNTIME_CONTAINER, useValue: container },
    ...modules.flatMap(({ definition }) => definition.controllers ?? []),
  ];
  for (const binding of [...builtIn.map(toBinding), ...bindings]) container.register(binding);

  const hooked = bindings.filter(({ scope, multi }) => scope === 'singleton' && !multi);
  const constructions = await Promise.allSettled(hooked.map(({ token }) => container.resolve(token)));
  const instances = constructions.flatMap((result) => (result.status === 'fulfilled' ? [result.value as Hooked] : []));
  const started: PlatformComponent[] = [];
  let isClosing = false;

  async function close(signal?: string): Promise<void> {
    isClosing = true;
    for (const cleanup of [...cleanups]) cleanup();
    try {
      for (const component of started.toReversed()) await component.stop();
      for (const instance of instances.toReversed()) await instance?.onModuleDestroy?.();
      for (const instance of instances.toReversed()) await instance?.onApplicationShutdown?.(signal);
    } finally {
      container.dispose();
    }
  }

  try {
    for (const result of constructions) if (result.status === 'rejected') throw result.reason;
    for (const instance of instances) await instance?.onModuleInit?.();
    for (const instance of instances) await instance?.onApplicationBootstrap?.();
    for (const component of components) {
      if (!component.validate().ok) throw fluoError('InvariantError', `Platform validation failed: ${component.id}.`);
      await component.start();
      started.push(component);
    }
    handOff();
  } catch (error) {
    handOff(Promise.reject(error));
    await close('bootstrap-failed').catch((failure) => logger.error('Cleanup failed.', failure, 'FluoFactory'));
    throw error;
  }

  async function get<T>(token: Token<T>): Promise<T> {
    if (isClosing) throw fluoError('InvariantError', 'The application is closing.');
    return container.resolve(token);
  }
  return { container, modules, get, close };
}

export const FluoFactory = {
  createApplicationContext: (rootModule: ModuleType, options?: Omit<BootstrapOptions, 'rootModule' | 'logger'>) =>
    bootstrapApplication({ ...options, rootModule }),
};
