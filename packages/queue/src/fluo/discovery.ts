import type { Token } from '@fluojs/core';
import { getClassDiMetadata } from '@fluojs/core/internal';
import type { CompiledModule } from '@fluojs/runtime';
import { groupBy } from '../driver/batches.js';
import { workerDeclarationOf } from '../jobs/decorators.js';
import type { Container } from './application.js';

export type Provider = NonNullable<CompiledModule['definition']['providers']>[number];

/** A class that has `@QueueWorker`. */
type WorkerType = { readonly name: string; readonly prototype: object };

/** A provider or controller, in one shape whichever way it was written. */
export interface Candidate {
  readonly module: CompiledModule;
  readonly token: Token;
  /** The worker class that the registration names, if any. What a factory returns is known only once it has run. */
  readonly workerType: WorkerType | undefined;
  readonly scope: string;
  /** fluo builds controllers and `multi` providers on first use, and discovery builds only those that are workers. */
  readonly isLazy: boolean;
}

const classOf = (value: unknown): unknown => Object.getPrototypeOf(Object(value))?.constructor;

const isWorkerType = (type: unknown): type is WorkerType =>
  typeof type === 'function' && workerDeclarationOf(type) !== undefined;

const firstWorkerType = (...types: unknown[]): WorkerType | undefined => types.find(isWorkerType);

function toCandidates(module: CompiledModule, provider: Provider, isController: boolean): Candidate[] {
  if (typeof provider === 'function')
    return toCandidates(module, { provide: provider, useClass: provider }, isController);
  if ('useExisting' in provider) return [];
  const common = { module, token: provider.provide, isLazy: isController || provider.multi === true };
  if ('useValue' in provider) {
    return [{ ...common, workerType: firstWorkerType(classOf(provider.useValue), common.token), scope: 'singleton' }];
  }
  const type = 'useClass' in provider ? provider.useClass : provider.resolverClass;
  const scope = provider.scope ?? (type && getClassDiMetadata(type)?.scope) ?? 'singleton';
  return [{ ...common, workerType: firstWorkerType(type, common.token), scope }];
}

/** Every provider and controller of the application. Where two share a token, both get the scope of the one in force. */
export function candidatesOf(modules: readonly CompiledModule[]): Candidate[] {
  const declared = modules.flatMap((module) => [
    ...(module.definition.providers ?? []).flatMap((provider) => toCandidates(module, provider, false)),
    ...(module.definition.controllers ?? []).flatMap((controller) => toCandidates(module, controller, true)),
  ]);
  const lastScopes = new Map(declared.map(({ token, scope }) => [token, scope]));
  return declared.map((candidate) => ({ ...candidate, scope: lastScopes.get(candidate.token) ?? candidate.scope }));
}

export const workerTypesOf = (candidates: readonly Candidate[]): object[] => [
  ...new Set(candidates.flatMap(({ workerType }) => workerType ?? [])),
];

/** Lets an undecorated replacement, such as a test double, work the jobs of the class it replaces. */
function standInFor(workerType: WorkerType, replacement: unknown): object {
  const { handle } = Object(replacement) as { handle?: unknown };
  const value: unknown = typeof handle === 'function' ? handle.bind(replacement) : undefined;
  return Object.create(workerType.prototype, { handle: { value } });
}

/** The workers among singleton `candidates`, as the container has them, so that overrides count. */
export async function resolveWorkers(container: Container, candidates: readonly Candidate[]): Promise<object[]> {
  // An instance that two tokens lead to is one worker.
  const workers = new Map<unknown, object>();
  for (const [token, declarations] of groupBy(candidates, (candidate) => candidate.token)) {
    const workerType = declarations.findLast((candidate) => candidate.workerType)?.workerType;
    const isLazy = declarations.some((candidate) => candidate.isLazy);
    if (isLazy && !workerType) continue;
    const resolved = await container.resolve(token);
    for (const instance of isLazy ? [resolved].flat() : [resolved]) {
      if (isWorkerType(classOf(instance))) workers.set(instance, instance as object);
      else if (workerType && instance === resolved) workers.set(instance, standInFor(workerType, instance));
    }
  }
  return [...workers.values()];
}
