import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { checkOptions, integer, rule, text } from '@fluojs/queue/driver';
import { timingSafeEqual } from 'hono/utils/buffer';
import { parse, serialize } from 'hono/utils/cookie';
import { createDashboard } from '../dashboard/create-dashboard.js';
import type { DashboardOptions } from '../dashboard/options.js';
import type { ObservedQueue } from '../store-condition.js';
import { toNodeListener } from './node.js';

/** Where a dashboard of its own listens, and what opens it. */
export interface ServeDashboardOptions extends Pick<DashboardOptions, 'readOnly' | 'redact' | 'title'> {
  /** Default: `127.0.0.1`. The server speaks plain HTTP, so put TLS in front of any other address. */
  readonly host?: string;
  /** Default: any free port. */
  readonly port?: number;
  /** At least 16 letters, digits or `_.~-`. Default: a random one. */
  readonly token?: string;
}

/** A running dashboard. */
export interface DashboardServer {
  /** It holds the token, so whoever has it can get in. */
  readonly url: string;
  /** Stops the server and leaves the queue as it is. */
  close(): Promise<void>;
}

const rules = {
  host: text,
  port: integer(0, 65_535),
  token: {
    ...rule(
      "at least 16 letters, digits or '_.~-'",
      (value) => typeof value === 'string' && /^[\w.~-]{16,}$/.test(value),
    ),
    secret: true,
  },
};

/** Lets in a request that has the token as a bearer token or a cookie. One with `?token=` is given the cookie. */
async function authorizeByToken(request: Request, token: string): Promise<boolean | Response> {
  const matches = async (given: string | null | undefined) => Boolean(given && (await timingSafeEqual(token, given)));
  const url = new URL(request.url);
  // Cookies ignore ports, so two dashboards on one host need different names.
  const cookieName = `fluo-queue-${url.port}`;

  if (await matches(url.searchParams.get('token'))) {
    url.searchParams.delete('token');
    const cookie = serialize(cookieName, token, { httpOnly: true, sameSite: 'Lax', path: '/' });
    const location = `./${url.pathname.split('/').at(-1)}${url.search}`;
    return new Response(null, { status: 303, headers: { location, 'set-cookie': cookie } });
  }
  const bearer = request.headers.get('authorization')?.replace(/^Bearer /i, '');
  if ((await matches(bearer)) || (await matches(parse(request.headers.get('cookie') ?? '')[cookieName]))) return true;
  return new Response('Open the link that was printed when the dashboard started. It holds the access token.', {
    status: 401,
    headers: { 'www-authenticate': 'Bearer' },
  });
}

/**
 * Serves the dashboard on a port of its own, behind a token, as `fluo-queue dashboard` does.
 * It rejects with `InvalidOptionError` for a bad option, and with Node's own error if the port is taken.
 */
export async function serveDashboard(
  queue: ObservedQueue,
  options: ServeDashboardOptions = {},
): Promise<DashboardServer> {
  const { host = '127.0.0.1', port = 0, token = randomBytes(24).toString('base64url'), ...appearance } = options;
  checkOptions('serveDashboard', { host, port, token }, rules);
  const dashboard = createDashboard(queue, { ...appearance, authorize: (request) => authorizeByToken(request, token) });
  const server = createServer(toNodeListener(dashboard));
  await once(server.listen(port, host), 'listening');
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
