import { type Constructor, getModuleMetadata, Module, type Token } from '@fluojs/core';
import type { ModuleDefinition } from '../../core/src/types.js';
import { describe, fluoError } from './errors.js';
import { toBinding } from './providers.js';

export type ModuleType = Constructor;

export interface CompiledModule {
  type: ModuleType;
  definition: ModuleDefinition;
  providerTokens: Set<Token>;
  importedExportedTokens: Set<Token>;
  exportedTokens: Set<Token>;
  accessibleTokens: Set<Token>;
}

export function defineModule<T extends ModuleType>(type: T, definition: ModuleDefinition): T {
  Module(definition)(type);
  return type;
}

function compile(type: ModuleType, compiled: Map<ModuleType, CompiledModule>, path: ModuleType[]): CompiledModule {
  if (path.includes(type)) throw fluoError('ModuleGraphError', `${type.name} imports itself.`);
  const known = compiled.get(type);
  if (known) return known;

  const definition = getModuleMetadata(type) ?? {};
  const imports = (definition.imports ?? []).map((imported) => compile(imported, compiled, [...path, type]));
  const providerTokens = new Set(definition.providers?.map((provider) => toBinding(provider).token));
  const importedExportedTokens = new Set(imports.flatMap((imported) => [...imported.exportedTokens]));
  const accessibleTokens = new Set([...providerTokens, ...importedExportedTokens]);
  const exportedTokens = new Set(definition.exports);
  for (const token of exportedTokens) {
    if (!accessibleTokens.has(token)) {
      throw fluoError('ModuleVisibilityError', `${type.name} cannot export ${describe(token)}.`);
    }
  }
  const module = { type, definition, providerTokens, importedExportedTokens, exportedTokens, accessibleTokens };
  compiled.set(type, module);
  return module;
}

function assertInjectionsAreVisible({ type, definition, accessibleTokens }: CompiledModule): void {
  const bindings = [...(definition.providers ?? []), ...(definition.controllers ?? [])].map(toBinding);
  for (const { token, inject, isAlias } of bindings) {
    const unseen = inject.find((dependency) => !accessibleTokens.has(dependency));
    if (unseen && !isAlias) {
      throw fluoError('ModuleVisibilityError', `${describe(token)} in ${type.name} cannot see ${describe(unseen)}.`);
    }
  }
}

/** Lists the modules depth first, root last, and checks that each injects only what it can see. */
export function compileModuleGraph(root: ModuleType, runtimeTokens: Token[]): CompiledModule[] {
  const compiled = new Map<ModuleType, CompiledModule>();
  compile(root, compiled, []);
  const modules = [...compiled.values()];
  const globalTokens = modules.flatMap((module) => (module.definition.global ? [...module.exportedTokens] : []));
  for (const module of modules) {
    for (const token of [...runtimeTokens, ...globalTokens]) module.accessibleTokens.add(token);
    assertInjectionsAreVisible(module);
  }
  return modules;
}
