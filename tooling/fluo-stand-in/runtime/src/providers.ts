import type { Token } from '@fluojs/core';
import { getClassDiMetadata } from '@fluojs/core/internal';
import type { Provider, ProviderScope } from '../../core/src/types.js';
import { fluoError } from './errors.js';

/** Any form of provider, reduced to one shape. */
export interface Binding {
  token: Token;
  inject: Token[];
  scope: ProviderScope;
  multi?: boolean;
  isAlias?: boolean;
  create(...dependencies: unknown[]): unknown;
}

export function toBinding(provider: Provider): Binding {
  if (typeof provider === 'function') return toBinding({ provide: provider, useClass: provider });
  const token = provider.provide;
  if ('useExisting' in provider) {
    return { token, inject: [provider.useExisting], scope: 'transient', isAlias: true, create: (target) => target };
  }
  const { multi } = provider;
  if ('useValue' in provider) return { token, multi, inject: [], scope: 'singleton', create: () => provider.useValue };

  const type = 'useClass' in provider ? provider.useClass : provider.resolverClass;
  const metadata = type && getClassDiMetadata(type);
  const scope = provider.scope ?? metadata?.scope ?? 'singleton';
  if ('useFactory' in provider) {
    return { token, multi, scope, inject: provider.inject ?? [], create: provider.useFactory };
  }

  const { useClass } = provider;
  const inject = provider.inject ?? metadata?.inject ?? [];
  if (useClass.length > inject.length) {
    throw fluoError('ModuleInjectionMetadataError', `${useClass.name} has constructor parameters without @Inject.`);
  }
  return { token, multi, scope, inject, create: (...dependencies) => Reflect.construct(useClass, dependencies) };
}
