import { InvalidOptionError, messageOf, QueueError } from '@fluojs/queue/driver';
import { Hono, type Context as HonoContext } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { csrf } from 'hono/csrf';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import type { ObservedQueue } from '../store-condition.js';
import { actionNamed, noticeOf } from './actions.js';
import { assetRoutes } from './assets.js';
import { pageLink } from './links.js';
import { METRICS_CONTENT_TYPE, renderMetrics } from './metrics.js';
import { checkDashboardOptions, type DashboardOptions, isUnder, mountPoint } from './options.js';
import { pages } from './pages.js';
import { type Sample, Sampler } from './sampler.js';
import { layout, type Page } from './views/layout.js';
import { confirmationView, errorView } from './views/messages.js';

/** A Fetch handler. `context` is handed to `authorize`. */
export interface Dashboard<Context = void> {
  (request: Request, context: Context): Promise<Response>;
  /** Without a closing slash, so it is empty at the root. */
  readonly basePath: string;
}

const MAX_FORM_BYTES = 1024 * 1024;

const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'self'"],
    frameAncestors: ["'none'"],
  },
  xFrameOptions: 'DENY',
  // Under `no-referrer` a browser posts `Origin: null`, and over plain HTTP the origin is all that the CSRF check has.
  referrerPolicy: 'same-origin',
  // That would bind the whole host, which is for the application to decide.
  strictTransportSecurity: false,
});

/**
 * Creates the web dashboard of a queue. Given the service rather than the `Queue` facade, it also shows how each store
 * is doing. It holds no timer or connection, so there is nothing to close.
 * @throws InvalidOptionError without `authorize`, or for any other bad option.
 */
export function createDashboard<Context = void>(
  queue: ObservedQueue,
  options: DashboardOptions<Context>,
): Dashboard<Context> {
  checkDashboardOptions('createDashboard', options);
  const { authorize, redact, readOnly = false, title = 'fluo queue' } = options;
  const basePath = mountPoint(options);
  const sampler = new Sampler(queue);
  const app = new Hono<{ Bindings: { context: Context } }>();

  function show(c: HonoContext, page: Page, sample: Sample | undefined): Response | Promise<Response> {
    const notice = noticeOf(c.req.query());
    return c.html(layout(page, { title, readOnly, sample, notice }), page.status ?? 200);
  }

  app.use(securityHeaders, async (c, next) => {
    c.header('cache-control', 'no-store');
    let verdict: unknown;
    try {
      verdict = await authorize(c.req.raw, c.env.context);
    } catch {
      // The visitor is not known to be allowed in, so the cause is not for them to read.
      return c.text('The authorize callback of this dashboard threw an error.', 500);
    }
    if (verdict === true) return next();
    // A copy, because the headers of `Response.redirect()` cannot be added to.
    if (verdict instanceof Response) return new Response(verdict.body, verdict);
    return c.text('You are not allowed to use this dashboard.', 403);
  });

  // Links are relative, so the overview needs its closing slash.
  if (basePath) app.get(basePath, (c) => c.redirect(`./${basePath.split('/').at(-1)}/${new URL(c.req.url).search}`));
  app.route(`${basePath}/assets`, assetRoutes);
  app.get(`${basePath}/metrics`, async (c) =>
    c.body(renderMetrics(await sampler.recent()), 200, { 'content-type': METRICS_CONTENT_TYPE }),
  );
  for (const [path, read] of Object.entries(pages)) {
    app.get(basePath + path, async (c) => {
      const sample = sampler.forPage();
      return show(c, await read({ queue, sampler, sample, query: c.req.query(), readOnly, redact }), await sample);
    });
  }

  app.post(`${basePath}/:action`, csrf(), bodyLimit({ maxSize: MAX_FORM_BYTES }), async (c) => {
    if (readOnly) throw new HTTPException(403, { message: 'This dashboard is read-only.' });
    // `csrf()` looks only at the content types that a form can send, so no other may carry a change.
    if (!c.req.header('content-type')?.startsWith('application/x-www-form-urlencoded')) {
      throw new HTTPException(415, { message: 'A change must be sent as a form.' });
    }
    const name = c.req.param('action');
    const action = actionNamed(name);
    const fields = Object.fromEntries(new URLSearchParams(await c.req.text()));
    const question = fields.confirmed === 'yes' ? undefined : action.ask?.(fields);
    if (question) return show(c, confirmationView(name, question, fields), await sampler.forPage());
    const count = Number((await action.run(queue, fields)) ?? 0);
    await sampler.catchUp();
    return c.redirect(pageLink(fields.back, { done: name, count: String(count) }), 303);
  });

  app.notFound((c) => {
    const depth = isUnder(basePath, c.req.path) ? c.req.path.slice(basePath.length).split('/').length - 2 : 0;
    // The page's styles and links are relative, and work only directly under the base path.
    if (depth > 0) return c.redirect(`${'../'.repeat(depth)}not-found`);
    return show(c, errorView(404, 'The dashboard has no page at this address.'), undefined);
  });
  app.onError(async (error, c) => {
    if (error instanceof HTTPException && error.res) return error.getResponse();
    return show(c, errorView(statusOf(error), messageOf(error)), await sampler.forPage());
  });

  return Object.assign(async (request: Request, context: Context) => app.fetch(request, { context }), { basePath });
}

function statusOf(error: Error): NonNullable<Page['status']> {
  if (error instanceof HTTPException) return error.status;
  if (error instanceof InvalidOptionError) return 400;
  return error instanceof QueueError ? 503 : 500;
}
