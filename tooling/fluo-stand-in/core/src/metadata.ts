import type { ModuleDefinition, ProviderScope, Token } from './types.js';

const definitions = new WeakMap<object, ModuleDefinition>();
const injectLists = new WeakMap<object, Token[]>();
const scopes = new WeakMap<object, ProviderScope>();

function inherited<T>(values: WeakMap<object, T>, type: object | null): T | undefined {
  return type ? (values.get(type) ?? inherited(values, Object.getPrototypeOf(type))) : undefined;
}

function recordIn<T>(values: WeakMap<object, T>, value: T): (type: object, context?: ClassDecoratorContext) => void {
  return (type) => void values.set(type, value);
}

export const Module = (definition: ModuleDefinition) => recordIn(definitions, definition);

export const Inject = (...tokens: Token[]) => recordIn(injectLists, tokens);

export const Scope = (scope: ProviderScope) => recordIn(scopes, scope);

export const getModuleMetadata = (type: object): ModuleDefinition | undefined => definitions.get(type);

/** Each field comes from the nearest ancestor that sets it. */
export function getClassDiMetadata(type: object): { inject?: Token[]; scope?: ProviderScope } | undefined {
  const inject = inherited(injectLists, type);
  const scope = inherited(scopes, type);
  return inject || scope ? { inject, scope } : undefined;
}
