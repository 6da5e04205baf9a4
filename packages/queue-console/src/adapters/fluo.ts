import { createDashboard, type Dashboard } from '../dashboard/create-dashboard.js';
import { checkDashboardOptions, type DashboardOptions, isUnder, mountPoint } from '../dashboard/options.js';
import type { ObservedQueue } from '../store-condition.js';

/** The part of fluo's `RequestContext` that the adapter uses and that `authorize` is likely to. */
export interface FluoRequestContext {
  readonly container: { resolve(token: never): Promise<unknown> };
  /** Set by authentication middleware that is listed before the dashboard. */
  readonly principal?: { readonly subject: string; readonly roles?: string[]; readonly scopes?: string[] };
}

interface FluoRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body?: unknown;
}

interface FluoResponse {
  setStatus(code: number): void;
  setHeader(name: string, value: string | string[]): void;
  send(body: unknown): unknown;
}

/** fluo's `Middleware`, described here so that this package needs no fluo. */
export interface FluoMiddleware {
  handle(
    context: { request: FluoRequest; response: FluoResponse; requestContext: FluoRequestContext },
    next: () => Promise<void>,
  ): Promise<void>;
}

/**
 * The dashboard as application-level middleware for fluo. Middleware is made before the application, so it takes the
 * queue's token, such as `QueueLifecycleService`, and resolves it on the first request. `basePath` defaults to
 * `/queues` here, and lies inside any `globalPrefix`.
 * @throws InvalidOptionError without `authorize`, or for any other bad option.
 */
export function fluoDashboard(
  token: string | symbol | (abstract new (...args: never[]) => ObservedQueue),
  options: DashboardOptions<FluoRequestContext>,
): FluoMiddleware {
  checkDashboardOptions('fluoDashboard', options);
  const basePath = mountPoint({ basePath: options.basePath ?? '/queues' });
  let dashboard: Dashboard<FluoRequestContext> | undefined;

  return {
    async handle({ request, response, requestContext }, next) {
      if (!isUnder(basePath, request.url)) return next();
      const queue = (await requestContext.container.resolve(token as never)) as ObservedQueue;
      dashboard ??= createDashboard(queue, { ...options, basePath });
      const reply = await dashboard(toFetchRequest(request), requestContext);
      response.setStatus(reply.status);
      for (const [name, value] of reply.headers) {
        response.setHeader(name, name === 'set-cookie' ? reply.headers.getSetCookie() : value);
      }
      // As bytes, which fluo sends untouched whatever their content type.
      await response.send(new Uint8Array(await reply.arrayBuffer()));
    },
  };
}

function toFetchRequest({ method, url, headers, body }: FluoRequest): Request {
  const fetchHeaders = new Headers();
  for (const [name, values = []] of Object.entries(headers)) {
    for (const value of [values].flat()) fetchHeaders.append(name, value);
  }
  // Over HTTPS a browser vouches for a form with `Sec-Fetch-Site`, so the scheme given here decides nothing.
  const host = `http://${fetchHeaders.get('host')}`;
  const origin = URL.canParse(host) ? new URL(host).origin : 'http://localhost';
  // fluo has read the body already, and hands a form over as a string.
  const form = method === 'POST' && typeof body === 'string' ? body : undefined;
  return new Request(origin + url, { method, headers: fetchHeaders, body: form });
}
