import type { Token } from '@fluojs/core';
import type { ApplicationLogger, CompiledModule } from '@fluojs/runtime';
import {
  APPLICATION_LOGGER,
  BOOTSTRAP_READY_SIGNAL,
  type BootstrapReadySignal,
  COMPILED_MODULES,
  RUNTIME_CLEANUP_REGISTRATION,
  RUNTIME_CONTAINER,
} from '@fluojs/runtime/internal';

/** The part of fluo's container that the queue uses. It ignores module visibility. */
export interface Container {
  resolve<Value>(token: Token<Value>): Promise<Value>;
}

/** What the queue needs of the fluo application around it. The parameters match `APPLICATION_PARTS`. */
export class Application {
  constructor(
    readonly container: Container,
    readonly modules: readonly CompiledModule[],
    readonly logger: ApplicationLogger,
    readonly readySignal: BootstrapReadySignal,
    /** Its callbacks run first at shutdown, and are not awaited. */
    readonly onCleanup: (cleanup: () => void) => unknown,
  ) {}

  /** The modules that may inject any of `tokens`. */
  modulesThatSee(tokens: readonly Token[]): CompiledModule[] {
    return this.modules.filter(({ accessibleTokens }) => tokens.some((token) => accessibleTokens.has(token)));
  }
}

export const APPLICATION_PARTS = [
  RUNTIME_CONTAINER,
  COMPILED_MODULES,
  APPLICATION_LOGGER,
  BOOTSTRAP_READY_SIGNAL,
  RUNTIME_CLEANUP_REGISTRATION,
];
