import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { QueueLifecycleService, QueueModule, QueueWorker, queueOptionsFromEnv } from '@fluojs/queue';
import { getRedisClientToken, REDIS_CLIENT } from '@fluojs/redis';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { available, sharedRedisUrl, uniqueName } from '../../../../tooling/servers/for-tests.js';
import { startRedis } from '../../../../tooling/servers/index.js';
import { boot, bootQueue, eventually, freshDatabase, moduleOf, owned, redisModule, resultOf } from './support.js';

class Ping {}

@QueueWorker(Ping)
class PingWorker {
  handle = () => 'pong';
}

const ownRedis = () => owned(startRedis());

async function deadRedisUrl() {
  const redis = await ownRedis();
  await redis.kill();
  return redis.url;
}

const bootWith = (options, ...imports) =>
  bootQueue({ imports, options: { prefix: uniqueName(), ...options } }, { providers: [PingWorker] });

async function expectWorkOn(driver, queue) {
  expect(await resultOf(queue, new Ping())).toBe('pong');
  expect(await queue.health()).toMatchObject({ driver, healthy: true });
}

const dependenciesOf = (queue) => queue.createPlatformStatusSnapshot().details.dependencies;

describe('without Redis', () => {
  it('auto uses the database, and says so', async () => {
    const { queue, logs } = await bootWith({ database: freshDatabase() });
    await expectWorkOn('database', queue);
    expect(logs).toContainEqual(expect.stringMatching(/^log: .*no Redis; DB queue/));
  });

  it('no store at all fails the boot, whatever the environment holds', async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('QUEUE_DRIVER', 'database');
    await expect(bootWith({})).rejects.toThrow(/(?=.*RedisModule)(?=.*redis)(?=.*database)/s);
  });

  it('@fluojs/redis need not be installed', async () => {
    const hide = `export const resolve = (name, context, next) =>
      next(name === '@fluojs/redis' ? 'absent-package' : name, context);`;
    const script = `
      (await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hide)}`)});
      const { QueueModule } = await import('@fluojs/queue');
      const { bootstrapApplication, defineModule } = await import('@fluojs/runtime');
      for (const options of [{}, { clientName: 'jobs' }]) {
        const rootModule = defineModule(class {}, { imports: [QueueModule.forRoot(options)] });
        await bootstrapApplication({ rootModule }).catch((error) => console.log(error.code, error.message));
      }`;
    const args = ['--import', 'tsx', '--input-type=module', '--eval', script];
    const { stdout } = await promisify(execFile)(process.execPath, args);
    expect(stdout).toMatch(/^INVALID_CONFIGURATION .*^INVALID_CONFIGURATION .*install @fluojs\/redis/ms);
  });
});

describe.runIf(available('redis'))('with Redis', () => {
  it('auto prefers the client of RedisModule', async () => {
    const { queue } = await bootWith({ database: freshDatabase() }, redisModule());
    await expectWorkOn('bullmq', queue);
    expect(dependenciesOf(queue)).toContain('redis.default');
  });

  it('auto falls back with a warning when Redis is down', async () => {
    const { queue, logs } = await bootWith({ redis: await deadRedisUrl(), database: freshDatabase() });
    await expectWorkOn('database', queue);
    expect(logs).toContainEqual(expect.stringMatching(/^warn: .*Redis unreachable; falling back/));
  });

  it('bullmq fails the boot when Redis is down', async () => {
    const options = { driver: 'bullmq', redis: await deadRedisUrl(), database: freshDatabase() };
    await expect(bootWith(options)).rejects.toThrow(/Redis/);
  });

  it.each(['database', 'bullmq'])('QUEUE_DRIVER=%s alone picks the store', async (QUEUE_DRIVER) => {
    const env = { QUEUE_DRIVER, REDIS_URL: sharedRedisUrl(), DATABASE_URL: 'given' };
    const { queue } = await bootWith(queueOptionsFromEnv(env, { database: freshDatabase }));
    await expectWorkOn(QUEUE_DRIVER, queue);
  });

  it('database opens no connection to Redis', async () => {
    const { app, queue } = await bootWith(
      { driver: 'database', database: freshDatabase() },
      redisModule({}, (await ownRedis()).url),
    );
    await expectWorkOn('database', queue);
    expect(await (await app.get(REDIS_CLIENT)).info('stats')).toMatch(/total_connections_received:1\s/);
  });

  it('closes its own connections, and leaves the shared client open and unchanged', async () => {
    const { app, queue } = await bootWith({}, redisModule({ maxRetriesPerRequest: 2 }, (await ownRedis()).url));
    const shared = await app.get(REDIS_CLIENT);
    await expectWorkOn('bullmq', queue);
    expect(await shared.info('clients')).not.toMatch(/connected_clients:1\s/);
    await queue.stop();
    await eventually(async () => expect(await shared.info('clients')).toMatch(/connected_clients:1\s/));
    expect(shared.options.maxRetriesPerRequest).toBe(2);
  });

  describe('clientName', () => {
    const scoped = (options, ...imports) =>
      moduleOf({
        imports: [...imports, QueueModule.forRoot({ global: false, prefix: uniqueName(), ...options })],
        providers: [PingWorker],
      });

    it('puts the jobs on the named client only', async () => {
      const named = redisModule({ name: 'jobs' }, (await ownRedis()).url);
      const prefix = uniqueName();
      const { app, queue } = await bootWith({ clientName: ' jobs ', prefix }, redisModule(), named);
      await expectWorkOn('bullmq', queue);
      expect(await (await app.get(getRedisClientToken('jobs'))).keys(`${prefix}:*`)).not.toEqual([]);
      expect(await (await app.get(REDIS_CLIENT)).keys(`${prefix}:*`)).toEqual([]);
      expect(dependenciesOf(queue)).toEqual(['redis.jobs']);
    });

    it('fails the boot when there is no such client, even with a database to fall back on', async () => {
      await expect(bootWith({ clientName: 'jobs', database: freshDatabase() }, redisModule())).rejects.toThrow(
        /cannot reach the Redis client named 'jobs'/,
      );
    });

    it('is reached from the module that imports a non-global registration', async () => {
      const { app } = await boot({ imports: [scoped({ clientName: 'jobs' }, redisModule({ name: 'jobs' }))] });
      await expectWorkOn('bullmq', await app.get(QueueLifecycleService));
    });

    it.each([
      ['a named client', { name: 'jobs' }, { clientName: 'jobs' }],
      ['a non-global default client', { global: false }, {}],
    ])('does not reach %s in another module tree', async (_, redisOptions, queueOptions) => {
      const imports = [moduleOf({ imports: [redisModule(redisOptions)] }), scoped(queueOptions)];
      await expect(boot({ imports })).rejects.toMatchObject({ code: 'INVALID_CONFIGURATION' });
    });
  });
});
