import { once } from 'node:events';
import { createServer } from 'node:http';
import { createDashboard, serveDashboard, toNodeListener } from '@fluojs/queue-console';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { available, sharedRedisUrl } from '../../../tooling/servers/for-tests.js';
import { freePort, startProxy } from '../../../tooling/servers/index.js';
import { countsOf, openQueue, startMailQueue, stores } from './support.js';

const ORIGIN = 'http://ops.example';

function visit(queue, options = {}) {
  const dashboard = createDashboard(queue, { authorize: () => true, ...options });
  const get = (path) => dashboard(new Request(ORIGIN + path));
  return {
    get,
    /** `/metrics` waits for a count, which a page on a slow machine would not. */
    read: async (path) => get('/metrics').then(async () => (await get(path)).text()),
    post: (path, fields, headers: object = { origin: ORIGIN }) =>
      dashboard(new Request(ORIGIN + path, { method: 'POST', body: new URLSearchParams(fields), headers })),
  };
}

const isPaused = async (queue) => (await queue.stats()).queues.some(({ paused }) => paused);

describe.runIf(available('redis'))('the dashboard', () => {
  it('cannot be made without authorize', () => {
    const queue = openQueue(stores.redis().options);
    for (const options of [undefined, {}, { authorize: true }]) {
      expect(() => createDashboard(queue, options)).toThrow(/authorize must be a function/);
    }
  });

  it.each([
    [() => false, 403],
    [() => 'yes', 403],
    [() => Promise.reject(new Error('secret cause')), 500],
    [() => Response.redirect(`${ORIGIN}/login`), 302],
  ])('lets in nothing that authorize does not answer with true (%#)', async (authorize, status) => {
    const queue = openQueue(stores.redis().options);
    const { get, post } = visit(queue, { authorize });
    const pages = ['/', '/metrics', '/assets/live.js', '/nowhere'].map(get);
    for (const response of await Promise.all([...pages, post('/pause', { queue: 'mail' })])) {
      expect(response.status).toBe(status);
      expect(await response.text()).not.toContain('secret cause');
    }
    expect(await isPaused(queue)).toBe(false);
  });

  it('takes a change only as a form posted from its own origin', async () => {
    const queue = openQueue(stores.redis().options);
    const { get, post } = visit(queue);
    const refused = await Promise.all([
      get('/pause?queue=mail'),
      post('/pause', { queue: 'mail' }, {}),
      post('/pause', { queue: 'mail' }, { origin: 'http://other.example' }),
      post('/pause', { queue: 'mail' }, { origin: 'http://blog.ops.example', 'sec-fetch-site': 'same-site' }),
      post('/pause', { queue: 'mail' }, { origin: 'http://other.example', 'content-type': 'application/json' }),
    ]);
    expect(refused.map(({ status }) => status)).toEqual([404, 403, 403, 403, 415]);
    expect(await isPaused(queue)).toBe(false);

    const accepted = await post('/pause', { queue: 'mail', back: '//other.example/' });
    expect(accepted.headers.get('location')).toBe('./?done=pause&count=0');
    expect(await isPaused(queue)).toBe(true);
  });

  it('discards only what is named, and only once confirmed', async () => {
    const { queue, kill } = await startMailQueue(stores.redis().options);
    const [first] = await kill({ error: 'A' }, { error: 'B' });
    const { post } = visit(queue);
    const fields = { queue: 'mail', name: 'send' };
    expect(await (await post('/discard', { ...fields, ids: '*' })).text()).toContain('Discard every dead send job');
    expect((await post('/discard', { ...fields, confirmed: 'yes' })).status).toBe(400);
    await post('/discard', { ...fields, ids: first, confirmed: 'yes' });
    expect((await queue.inspectDeadLetters('send')).records).toMatchObject([{ errorMessage: 'B' }]);
  });

  it('has no buttons and takes no change when read-only, and shows only what redact returns', async () => {
    const { queue, kill } = await startMailQueue(stores.redis().options);
    const [id] = await kill({ error: 'Card 4242 declined', card: '4242', to: 'Zoe' });
    const masking = visit(queue, { readOnly: true, redact: ({ payload }) => ({ payload: { to: payload.to } }) });
    const throwing = visit(queue, { redact: () => JSON.parse('4242x') });
    const paths = ['/jobs?queue=mail&state=dead', `/job?queue=mail&id=${id}`, '/dead-letters?queue=mail&name=send'];
    for (const path of ['/', '/dead', ...paths]) {
      const page = await masking.read(path);
      expect(page).not.toMatch(/<form method="post"|\b4242\b/);
      expect(page.includes('Zoe')).toBe(paths.includes(path));
      expect(await throwing.read(path)).not.toMatch(/Zoe|\b4242x?\b/);
    }
    expect((await masking.post('/replay', { queue: 'mail', name: 'send', ids: id })).status).toBe(403);
    expect(await countsOf(queue, 'mail')).toMatchObject({ dead: 1 });
  });

  it('groups errors that differ only in ids, and keeps status codes apart', async () => {
    const { queue, kill } = await startMailQueue(stores.redis().options);
    const errors = [
      'HTTP 503 for order 17',
      'HTTP 503 for order 404',
      'HTTP 404 for order 9',
      'HTTP 503 for order a7f3e9',
    ];
    await kill(...errors.map((error) => ({ error })));
    const page = await visit(queue).read('/dead-letters?queue=mail&name=send');
    expect(page.match(/(?<=<h2 class="error">)[^<]+/g)).toEqual(['HTTP 503 for order …', 'HTTP 404 for order 9']);
  });

  it('spells out characters that would hide or reverse the text of a job', async () => {
    const { queue, kill } = await startMailQueue(stores.redis().options);
    const [id] = await kill({ error: 'Bad \x1b[31m\u202efdp.exe' });
    const { read } = visit(queue);
    const paths = ['/jobs?queue=mail&state=dead', `/job?queue=mail&id=${id}`, '/dead-letters?queue=mail&name=send'];
    for (const path of ['/dead', ...paths]) {
      const page = await read(path);
      expect(page).toContain(String.raw`Bad \u001b[31m\u202efdp.exe`);
      expect(page).not.toContain('\u202e');
    }
  });

  it('still offers dead jobs that have outlasted their records', async () => {
    const { queue, kill } = await startMailQueue({ ...stores.redis().options, defaultDeadLetterMaxEntries: 1 });
    const [, newest] = await kill({ error: 'A' }, { error: 'B' });
    await queue.discardDeadLetters('send', { ids: [newest] });
    const { read } = visit(queue);
    expect(await read('/dead')).toContain('has 1 dead job with no record');
    expect(await read('/dead-letters?queue=mail&name=send')).toContain('Replay all');
  });

  it('counts once for many viewers, yet shows their changes at once', async () => {
    const queue = openQueue(stores.redis().options);
    await queue.port.enqueue('a "b" \\', 'send', {});
    const stats = vi.spyOn(queue, 'stats');
    const { get, post, read } = visit(queue);
    await Promise.all(Array.from({ length: 20 }, () => get('/')));
    expect(stats).toHaveBeenCalledTimes(1);

    await post('/pause', { queue: 'a "b" \\' });
    const metrics = await read('/metrics');
    expect(metrics).toContain(String.raw`fluo_queue_paused{queue="a \"b\" \\"} 1`);
    expect(metrics).toContain(String.raw`fluo_queue_jobs{queue="a \"b\" \\",state="waiting"} 1`);
  });

  it('answers while its store is silent, and says why once the store refuses', async () => {
    const proxy = await startProxy(Number(new URL(sharedRedisUrl()).port));
    onTestFinished(() => proxy.stop());
    const queue = openQueue({ ...stores.redis().options, redis: proxy.route(sharedRedisUrl()) });
    await queue.start();
    const { get, read } = visit(queue);
    proxy.swallow();
    expect(await (await get('/')).text()).toContain('Counting jobs');

    await proxy.kill();
    expect(await read('/')).toContain('The jobs cannot be counted');
    expect(await read('/metrics')).toContain('fluo_queue_partial 1');
    expect((await get('/jobs?queue=mail')).status).toBe(503);
  });

  it('shares a node:http server with the application', async () => {
    const authorize = (_request, incoming) => incoming.socket.remoteAddress === '127.0.0.1';
    const listener = toNodeListener(
      createDashboard(openQueue(stores.redis().options), { basePath: '/ops/', authorize }),
    );
    const server = createServer((request, response) => listener(request, response, () => response.end('the app')));
    const port = await freePort();
    await once(server.listen(port, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());

    const overview = await fetch(`http://127.0.0.1:${port}/ops`);
    expect([overview.status, new URL(overview.url).pathname]).toEqual([200, '/ops/']);
    const missing = await fetch(`http://127.0.0.1:${port}/ops/jobs/mail/`);
    expect([missing.status, new URL(missing.url).pathname]).toEqual([404, '/ops/not-found']);
    expect(await (await fetch(`http://127.0.0.1:${port}/opsx`)).text()).toBe('the app');
  });

  it('trades its own token, and no other, for a cookie', async () => {
    const server = await serveDashboard(openQueue(stores.redis().options));
    onTestFinished(() => server.close());
    expect((await fetch(`${server.url}x`)).status).toBe(401);
    const entry = await fetch(server.url, { redirect: 'manual' });
    expect(entry.headers.get('location')).toBe('./');
    const [cookie, ...attributes] = entry.headers.get('set-cookie').split('; ');
    expect(attributes).toContain('HttpOnly');
    const withCookie = (value) => fetch(new URL('/', server.url), { headers: { cookie: value } });
    expect([(await withCookie(cookie)).status, (await withCookie(`${cookie}x`)).status]).toEqual([200, 401]);
  });
});

describe.runIf(available('postgres'))('the dashboard of two stores', () => {
  it('shows a failover, from the service and from the facade', async () => {
    const service = openQueue({ ...stores.postgres().options, redis: `redis://127.0.0.1:${await freePort()}` });
    const facade = Object.create(service, { createPlatformStatusSnapshot: { value: undefined } });
    expect(await visit(service).read('/')).toMatch(/Failed over to Postgres.*Redis · unusable.*ECONNREFUSED/s);
    expect(await visit(facade).read('/')).toContain('Failed over to Postgres');
  });
});
