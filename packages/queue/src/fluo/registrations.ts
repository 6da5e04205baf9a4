import type { CompiledModule } from '@fluojs/runtime';
import { ConfigurationError } from '../jobs/errors.js';
import type { Application } from './application.js';
import { describeScope } from './tokens.js';

const scopes = new WeakMap<object, string | undefined>();

/** Marks a module class as one call of `forRoot` or `forRootAsync`. */
export function recordRegistration(moduleType: object, scope: string | undefined): void {
  scopes.set(moduleType, scope);
}

/** The application's queue registrations, in the order fluo compiled them. */
export const registrationsOf = ({ modules }: Application): CompiledModule[] =>
  modules.filter(({ type }) => scopes.has(type));

/** The modules that can inject a registration: all of them if it is global. */
export const modulesThatReach = (application: Application, registration: CompiledModule): CompiledModule[] =>
  application.modulesThatSee([...registration.exportedTokens]);

/**
 * The one registration of `scope`.
 * @throws ConfigurationError if there are more, since fluo would let the last stand in for all of them.
 */
export function soleRegistration(application: Application, scope: string | undefined): CompiledModule {
  const [registration, ...others] = registrationsOf(application).filter(({ type }) => scopes.get(type) === scope);
  if (!registration || others.length > 0) {
    throw new ConfigurationError(
      `Duplicate queue registration: QueueModule is registered ${others.length + 1} times with ${describeScope(scope)}. ` +
        'Give each registration its own scope, or import one registration in several modules',
    );
  }
  return registration;
}
