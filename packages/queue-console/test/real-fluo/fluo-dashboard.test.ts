import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { bootstrapNodejsApplication } from '@fluojs/platform-nodejs';
import { QUEUE, QueueLifecycleService, QueueModule } from '@fluojs/queue';
import { fluoDashboard } from '@fluojs/queue-console';
import { embeddedDriver } from '@fluojs/queue-db';
import { defineModule } from '@fluojs/runtime';
import { expect, it, onTestFinished } from 'vitest';
import { freePort } from '../../../../tooling/servers/index.js';

const signIn = {
  async handle({ request, requestContext }, next) {
    if (request.headers['x-role'])
      requestContext.principal = { subject: 'someone', roles: [request.headers['x-role']] };
    await next();
  },
};

const authorize = (_request, { principal }) => principal?.roles?.includes('operator') ?? false;

it.each([
  { token: QueueLifecycleService, globalPrefix: undefined, basePath: undefined, path: '/queues' },
  { token: QUEUE, globalPrefix: '/api', basePath: '/admin/jobs', path: '/api/admin/jobs' },
])('serves the dashboard from a fluo application at $path', async ({ token, globalPrefix, basePath, path }) => {
  const port = await freePort();
  const root = defineModule(class {}, {
    imports: [QueueModule.forRoot({ database: embeddedDriver({ memory: true }) })],
  });
  const middleware = [signIn, fluoDashboard(token, { authorize, basePath })];
  const app = await bootstrapNodejsApplication(root, { host: '127.0.0.1', port, globalPrefix, middleware });
  onTestFinished(() => app.close());
  await app.listen();
  const queue = await app.get(QueueLifecycleService);
  const id = await queue.port.enqueue('größe', 'send', { to: 'Zoë' });

  const origin = `http://127.0.0.1:${port}`;
  const request = (page, init = {}) =>
    fetch(origin + path + page, { ...init, headers: { 'x-role': 'operator', ...init.headers } });

  expect((await fetch(`${origin}${path}/`)).status).toBe(403);
  expect((await fetch(`${origin}${path}-other`)).status).toBe(404);
  expect(await (await request('/metrics')).text()).toContain('fluo_queue_jobs{queue="größe",state="waiting"} 1');
  const overview = await request('');
  expect(overview.url).toBe(`${origin}${path}/`);
  expect(overview.headers.get('content-security-policy')).toContain("default-src 'self'");
  expect(await overview.text()).toContain('Running on Postgres');
  expect(await (await request(`/job?queue=größe&id=${id}`)).text()).toContain('Zoë');

  for (const name of ['live.js', 'idiomorph.js']) {
    const script = await request(`/assets/${name}`);
    expect(script.headers.get('content-type')).toContain('javascript');
    expect(await script.text()).toContain('Idiomorph');
    const again = await request(`/assets/${name}`, { headers: { 'if-none-match': script.headers.get('etag') } });
    expect(again.status).toBe(304);
  }

  const pause = (from) =>
    request('/pause', { method: 'POST', body: new URLSearchParams({ queue: 'größe' }), headers: { origin: from } });
  expect((await pause('http://other.example')).status).toBe(403);
  expect(await (await pause(origin)).text()).toContain('Resume größe');
});

it('installs the fluo-queue command', async () => {
  const { stdout } = await promisify(execFile)('node_modules/.bin/fluo-queue', ['migrate', '--sql']);
  expect(stdout).toContain('fluo_queue');
});
