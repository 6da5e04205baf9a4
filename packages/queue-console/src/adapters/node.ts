import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import type { Dashboard } from '../dashboard/create-dashboard.js';
import { isUnder } from '../dashboard/options.js';

/** A `node:http` request listener that is also Connect-style middleware. */
export type NodeListener = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

/**
 * Serves a dashboard from `node:http`. A request outside its base path goes to `next`, or gets 404 if there is none.
 * `authorize` is given the `IncomingMessage` as its second argument.
 */
export function toNodeListener(dashboard: Dashboard<IncomingMessage>): NodeListener;
// Not one union, from which an inline `createDashboard(…)` would infer a context that fits neither member.
export function toNodeListener(dashboard: Dashboard): NodeListener;
export function toNodeListener(dashboard: Dashboard<IncomingMessage> | Dashboard): NodeListener {
  const handle = dashboard as Dashboard<IncomingMessage>;
  const listener = getRequestListener((request, { incoming }) => handle(request, incoming as IncomingMessage), {
    // By default the library replaces the whole process's `Request` and `Response`.
    overrideGlobalObjects: false,
  });
  return (request, response, next) => {
    if (next && !isUnder(dashboard.basePath, request.url ?? '/')) next();
    else void listener(request, response);
  };
}
