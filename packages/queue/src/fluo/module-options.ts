import type { AsyncModuleOptions } from '@fluojs/core';
import { type QueueOptions, queueOptionRules } from '../engine/queue-options.js';
import { callable, either, flag, type Rules, required, rule, text } from '../jobs/rules.js';

/** The options that shape the module itself, and so must be known before the application boots. */
export interface QueueRegistrationOptions {
  /** With `false`, only modules that import this registration see it, and only their workers run. Default: `true`. */
  readonly global?: boolean;
  /** Tells registrations apart; see `getQueueToken`. It names tokens, not storage. Default: none. */
  readonly scope?: string;
  /** `true` serves `GET /api/health/queue`, and a string serves that path. It has no guard. Default: `false`. */
  readonly healthRoute?: boolean | string;
}

/** The options that the factory of `QueueModule.forRootAsync` returns. */
export interface QueueFactoryOptions extends QueueOptions {
  /** The `name` of a `RedisModule` client. The boot fails if it is out of reach. Default: the unnamed client, if any. */
  readonly clientName?: string;
}

/** The options of `QueueModule.forRoot`. */
export interface QueueModuleOptions extends QueueRegistrationOptions, QueueFactoryOptions {}

/** The options of `QueueModule.forRootAsync`. `inject` can name what global modules and the bootstrap provide. */
export interface QueueModuleAsyncOptions<Dependencies extends unknown[] = unknown[]> extends QueueRegistrationOptions {
  /** The tokens whose values `useFactory` is given. Default: none. */
  readonly inject?: AsyncModuleOptions<QueueFactoryOptions>['inject'];
  /** Runs once, at boot. If it throws or returns a bad option, the boot fails. */
  readonly useFactory: (...dependencies: Dependencies) => QueueFactoryOptions | Promise<QueueFactoryOptions>;
}

const literalPath = rule(
  "a path such as '/health/queue'",
  (value) => typeof value === 'string' && /^(\/[\w.~-]+)+$/.test(value),
);

const registrationRules: Rules<QueueRegistrationOptions> = {
  global: flag,
  scope: text,
  healthRoute: either(flag, literalPath),
};

export const factoryRules: Rules<QueueFactoryOptions> = { clientName: text, ...queueOptionRules };

export const moduleRules: Rules<QueueModuleOptions> = { ...registrationRules, ...factoryRules };

export const asyncModuleRules: Rules<QueueModuleAsyncOptions> = {
  ...registrationRules,
  inject: rule('an array of tokens', Array.isArray),
  useFactory: required(callable),
};
