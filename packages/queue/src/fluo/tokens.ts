import type { Token } from '@fluojs/core';
import type { Queue } from '../engine/queue.js';
import { QueueLifecycleService } from '../engine/queue-service.js';
import { check, text } from '../jobs/rules.js';

/** Injects the `Queue` of the registration that has no `scope`. */
export const QUEUE: Token<Queue> = Symbol.for('fluo.queue');

/** Trims a scope. `undefined` stands for the default registration. */
export function normalizeScope(owner: string, scope: string | undefined): string | undefined {
  if (scope !== undefined) check(owner, 'scope', scope, text);
  return scope?.trim();
}

/** Names a registration in a message. */
export const describeScope = (scope: string | undefined): string =>
  scope === undefined ? 'the default scope' : `scope '${scope}'`;

/**
 * The token of a registration's `Queue`. With no scope it is `QUEUE`.
 * @throws InvalidOptionError for an empty scope.
 */
export function getQueueToken(scope?: string): Token<Queue> {
  const name = normalizeScope('getQueueToken', scope);
  return name === undefined ? QUEUE : Symbol.for(`fluo.queue:${name}`);
}

/**
 * The token of a registration's `QueueLifecycleService`. With no scope it is the class itself.
 * @throws InvalidOptionError for an empty scope.
 */
export function getQueueLifecycleServiceToken(scope?: string): Token<QueueLifecycleService> {
  const name = normalizeScope('getQueueLifecycleServiceToken', scope);
  return name === undefined ? QueueLifecycleService : Symbol.for(`fluo.queue.lifecycle-service:${name}`);
}
