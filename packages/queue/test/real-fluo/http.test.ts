import { createNodejsAdapter } from '@fluojs/platform-nodejs';
import { QueueModule, queuePlatformComponent } from '@fluojs/queue';
import { postgresDriver } from '@fluojs/queue-db';
import { TerminusModule } from '@fluojs/terminus';
import { describe, expect, it } from 'vitest';
import { available } from '../../../../tooling/servers/for-tests.js';
import { freePort, startPostgres, startRedis } from '../../../../tooling/servers/index.js';
import { boot, eventually, freshDatabase, owned } from '../fluo/support.js';

async function serve(imports, bootstrapOptions = {}) {
  const port = await freePort();
  const { app } = await boot(
    { imports },
    { adapter: createNodejsAdapter({ host: '127.0.0.1', port }), ...bootstrapOptions },
  );
  await app.listen();
  async function get(path) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`);
    return { status: response.status, body: await response.json() };
  }
  return get;
}

const redisOptions = ({ url }) => ({ redis: url });
const postgresOptions = ({ url }) => ({ database: postgresDriver({ connectionString: url }) });

describe.each([
  { driver: 'bullmq', binary: 'redis', start: startRedis, optionsFor: redisOptions },
  { driver: 'database', binary: 'postgres', start: startPostgres, optionsFor: postgresOptions },
])('over HTTP on $driver', ({ driver, binary, start, optionsFor }) => {
  it.runIf(available(binary))('the health route and Terminus follow the store down and up again', async () => {
    const server = await owned(start());
    const get = await serve(
      [QueueModule.forRoot({ ...optionsFor(server), healthRoute: true }), TerminusModule.forRoot({})],
      {
        platform: { components: [queuePlatformComponent()] },
      },
    );
    const expectStatus = (status) =>
      eventually(async () => {
        for (const path of ['/api/health/queue', '/health', '/ready'])
          expect((await get(path)).status, path).toBe(status);
      });

    await expectStatus(200);
    expect((await get('/api/health/queue')).body).toEqual({
      success: true,
      data: { driver, depth: 0, dlqDepth: 0, healthy: true },
    });
    await server.kill();
    await expectStatus(503);
    expect((await get('/api/health/queue')).body).toMatchObject({ success: false, data: { driver, healthy: false } });
    await server.restart();
    await expectStatus(200);
  });
});

it.runIf(available('redis'))('Terminus stays up on a working fallback', async () => {
  const redis = await owned(startRedis());
  await redis.kill();
  const queueModule = QueueModule.forRoot({ redis: redis.url, database: freshDatabase() });
  const get = await serve([queueModule, TerminusModule.forRoot({})], {
    platform: { components: [queuePlatformComponent()] },
  });
  await eventually(async () =>
    expect([(await get('/health')).status, (await get('/ready')).status]).toEqual([200, 200]),
  );
});

it('the health route is off by default, and each registration can have its own path', async () => {
  const get = await serve([
    QueueModule.forRoot({ database: freshDatabase() }),
    QueueModule.forRootAsync({
      scope: 'mail',
      healthRoute: '/mail/up',
      useFactory: () => ({ database: freshDatabase() }),
    }),
  ]);
  expect((await get('/api/health/queue')).status).toBe(404);
  await eventually(async () => expect(await get('/mail/up')).toMatchObject({ status: 200, body: { success: true } }));
});
