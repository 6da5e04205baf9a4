import type { Token } from '@fluojs/core';
import { describe, fluoError } from './errors.js';
import type { Binding } from './providers.js';

/** One flat map: it knows nothing of modules, and the last binding of a token wins. */
export class Container {
  readonly #bindings = new Map<Token, Binding[]>();
  readonly #singletons = new Map<Binding, Promise<unknown>>();
  #isDisposed = false;

  register(binding: Binding): void {
    const earlier = binding.multi ? (this.#bindings.get(binding.token) ?? []) : [];
    this.#bindings.set(binding.token, [...earlier, binding]);
  }

  has(token: Token): boolean {
    return this.#bindings.has(token);
  }

  resolve<T>(token: Token<T>): Promise<T> {
    return this.#resolve(token, []) as Promise<T>;
  }

  dispose(): void {
    this.#isDisposed = true;
  }

  async #resolve(token: Token, path: Token[]): Promise<unknown> {
    const bindings = this.#bindings.get(token);
    if (this.#isDisposed) throw fluoError('ContainerResolutionError', 'The container has been disposed.');
    if (!bindings) throw fluoError('ContainerResolutionError', `No provider is registered for ${describe(token)}.`);
    if (path.includes(token)) throw fluoError('CircularDependencyError', `${describe(token)} depends on itself.`);
    const instances = await Promise.all(bindings.map((binding) => this.#instanceOf(binding, [...path, token])));
    return bindings[0]?.multi ? instances : instances[0];
  }

  #instanceOf(binding: Binding, path: Token[]): Promise<unknown> {
    if (binding.scope === 'request') {
      throw fluoError('ScopeMismatchError', `${describe(binding.token)} is request-scoped and there is no request.`);
    }
    const instance =
      this.#singletons.get(binding) ??
      Promise.all(binding.inject.map((token) => this.#resolve(token, path))).then((found) => binding.create(...found));
    if (binding.scope === 'singleton') this.#singletons.set(binding, instance);
    return instance;
  }
}
