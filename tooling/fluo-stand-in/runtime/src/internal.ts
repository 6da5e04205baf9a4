export const APPLICATION_LOGGER = Symbol.for('fluo.runtime.application-logger');
export const BOOTSTRAP_READY_SIGNAL = Symbol('BOOTSTRAP_READY_SIGNAL');
export const COMPILED_MODULES = Symbol('COMPILED_MODULES');
export const RUNTIME_CLEANUP_REGISTRATION = Symbol('RUNTIME_CLEANUP_REGISTRATION');
export const RUNTIME_CONTAINER = Symbol('RUNTIME_CONTAINER');

export interface BootstrapReadySignal {
  wait(): Promise<void>;
}
