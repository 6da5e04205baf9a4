import { QueueWorker } from '@fluojs/queue';
import { postgresDriver } from '@fluojs/queue-db';
import { describe, expect, test } from 'vitest';
import { available, sharedPostgresUrl, sharedRedisUrl, uniqueName } from '../../../../tooling/servers/for-tests.js';
import { startProxy } from '../../../../tooling/servers/index.js';
import { bootQueue, eventually, owned, statusOf } from './support.js';

class Doomed {}

const servers = [
  { binary: 'redis', url: sharedRedisUrl, optionsFor: (redis, prefix) => ({ redis, prefix }) },
  {
    binary: 'postgres',
    url: sharedPostgresUrl,
    optionsFor: (connectionString, schema) => ({ database: postgresDriver({ connectionString, schema }) }),
  },
];

describe.each(servers)('with $binary behind a bad network', ({ binary, url, optionsFor }) => {
  const it = test.runIf(available(binary));

  /** Boots through a proxy. The worker calls `beforeFailing` with it, and then fails. */
  async function setup(beforeFailing = (_proxy) => {}, options = {}) {
    const proxy = await owned(startProxy(Number(new URL(url()).port)));
    const name = uniqueName();
    @QueueWorker(Doomed)
    class DoomedWorker {
      handle() {
        beforeFailing(proxy);
        throw new Error('doomed');
      }
    }
    const store = { imports: [], options: optionsFor(proxy.route(url()), name) };
    const booted = await bootQueue(store, { options, providers: [DoomedWorker] });
    return { ...booted, proxy, direct: { imports: [], options: optionsFor(url(), name) } };
  }

  const pendingWrites = (queue) => queue.createPlatformStatusSnapshot().details.pendingDeadLetterWrites;

  it('a pending dead-letter write degrades health, not readiness, until it lands', async () => {
    const { queue } = await setup((proxy) => proxy.delay(100));
    await queue.enqueue(new Doomed());
    await eventually(() => expect([statusOf(queue), pendingWrites(queue)]).toEqual(['started, ready, degraded', 1]));
    await eventually(() => expect([statusOf(queue), pendingWrites(queue)]).toEqual(['started, ready, healthy', 0]));
  });

  it('closing waits for a pending dead-letter write beyond the time for workers', async () => {
    const { app, queue, direct } = await setup((proxy) => proxy.delay(100), { workerShutdownTimeoutMs: 0 });
    await queue.enqueue(new Doomed());
    await eventually(() => expect(pendingWrites(queue)).toBe(1));
    await app.close();
    const reader = await bootQueue(direct);
    expect((await reader.queue.inspectDeadLetters('Doomed')).records).toMatchObject([{ errorMessage: 'doomed' }]);
  });

  it('closing gives up on a dead-letter write that never lands, and says so', async () => {
    const { app, queue, logs } = await setup((proxy) => proxy.swallow(), { workerShutdownTimeoutMs: 0 });
    // The worker may silence the network before the answer to this call is through.
    const enqueued = queue.enqueue(new Doomed()).catch(() => {});
    await eventually(() => expect(pendingWrites(queue)).toBe(1));
    await Promise.all([app.close(), enqueued]);
    expect([statusOf(queue), pendingWrites(queue)]).toEqual(['stopped, not-ready, unhealthy', 0]);
    expect(logs).toContainEqual(expect.stringMatching(/^(warn|error): .*dead.letter/i));
  });

  it('the snapshot and the health controller follow the store down and up again', async () => {
    const { app, queue, proxy } = await setup(undefined, { healthRoute: true });
    const controller = await app.get(app.modules.flatMap(({ definition }) => definition.controllers ?? [])[0]);
    async function probe() {
      let status = 200;
      const body = await controller.health(undefined, { response: { setStatus: (code) => (status = code) } });
      return { status, ...body, snapshot: statusOf(queue) };
    }
    const up = { status: 200, success: true, data: { healthy: true }, snapshot: 'started, ready, healthy' };
    const down = { status: 503, success: false, data: { healthy: false }, snapshot: 'started, not-ready, unhealthy' };

    expect(await probe()).toMatchObject(up);
    await proxy.kill();
    await eventually(async () => expect(await probe()).toMatchObject(down));
    await proxy.restart();
    await eventually(async () => expect(await probe()).toMatchObject(up));
  });
});
