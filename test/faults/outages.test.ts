import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { countsOf, errorOf, it, LEASE_MS, NONE, onEach, range, suite, timed, until } from './support/scene.js';
import { Task } from './support/tasks.js';

/** Longer than every deadline that the queue sets on a store. */
const LONG_OUTAGE_MS = 7000;

const healthOf = (queue) => queue.createPlatformStatusSnapshot().health.status;

async function dropConnections(store) {
  if (store.admin) return () => store.admin.call('CLIENT', 'KILL', 'TYPE', 'normal');
  const client = await store.connect();
  return () =>
    client.query(`select pg_terminate_backend(pid) from pg_stat_activity
    where backend_type = 'client backend' and pid <> pg_backend_pid()`);
}

onEach(['redis', 'postgres'], (kind) => {
  it('rejects an enqueue in time when the store is dead, and that job never turns up', async ({ scene }) => {
    const { server, direct } = await scene[kind]();
    const queue = await scene.start({ ...direct, enqueueTimeoutMs: 1000 });
    await server.kill();
    await until(() => expect(healthOf(queue)).toBe('unhealthy'));

    const refusal = errorOf(queue.enqueue(new Task('refused')));

    expect(await timed(() => refusal)).toBeLessThan(2500);
    expect(await refusal).toMatchObject({ code: 'ENQUEUE_NOT_STORED', jobs: [{ outcome: 'not-stored' }] });
    await server.restart();
    await scene.sees('completed', { id: await queue.enqueue(new Task('later')) });
    expect(await countsOf(queue)).toEqual(NONE);
    expect(scene.seen('started', { label: 'refused' })).toEqual([]);
  });

  it.for(['killed', 'silent'])('reports a store that is %s within 5 s, and logs it once', async (fault, { scene }) => {
    const { server, proxy, settings } = await scene[kind]();
    const queue = await scene.start(settings);
    const linesBefore = scene.log().length;

    await (fault === 'killed' ? server.kill() : proxy.swallow());

    await until(() => expect(healthOf(queue)).toBe('unhealthy'), 5000);
    expect(queue.createPlatformStatusSnapshot().readiness.status).toBe('not-ready');
    for (const _ of range(2)) expect(await queue.health()).toMatchObject({ healthy: false, partial: true });
    await (fault === 'killed' ? server.restart() : proxy.restore());
    await until(() => expect(healthOf(queue)).toBe('healthy'));
    expect(scene.log().slice(linesBefore)).toEqual([
      expect.stringContaining('is unavailable'),
      expect.stringContaining('is available again'),
    ]);
  });

  it.for(['killed', 'silent'])(
    'resumes with every slot after the store was %s, and stores the outcome it held',
    async (fault, { scene }) => {
      const { server, proxy, settings, direct } = await scene[kind]();
      await scene.start({ ...settings, leaseMs: 60_000, worker: { concurrency: 4 } });
      const client = await scene.client(direct);
      const [during, after] = [scene.gate(), scene.gate()];
      const id = await client.enqueue(new Task('during', during.script));
      await scene.sees('started', { id });

      await (fault === 'killed' ? server.kill() : proxy.swallow());
      during.open();
      await sleep(LONG_OUTAGE_MS);
      await (fault === 'killed' ? server.restart() : proxy.restore());

      await scene.sees('completed', { id });
      await client.enqueueMany(range(4).map(() => new Task('after', after.script)));
      await scene.sees('started', { label: 'after' }, 4);
      expect(scene.seen('started', { id })).toHaveLength(1);
    },
  );

  it('does not flood a store that hangs up on it', async ({ scene }) => {
    const { proxy, settings } = await scene[kind]();
    await scene.start(settings);
    await proxy.kill();
    let attempts = 0;
    const doorman = createServer((socket) => {
      attempts++;
      socket.destroy();
    });
    await once(doorman.listen(proxy.port, '127.0.0.1'), 'listening');
    scene.defer(() => doorman.close());

    const elapsedMs = await timed(() => sleep(5000));

    expect(attempts).toBeGreaterThan(0);
    expect(attempts / (elapsedMs / 1000)).toBeLessThan(30);
  });

  it('survives having its idle, busy and listening connections ended again and again', async ({ scene }) => {
    const store = await scene[kind]();
    const child = await scene.spawn({ ...store.direct, leaseMs: LEASE_MS, worker: { concurrency: 8 } });
    const client = await scene.client(store.direct);
    const drop = await dropConnections(store);
    const ids = [];

    for (const round of range(20)) {
      const stored = client.enqueueMany(range(50).map(() => new Task(round, { sleepMs: 5 })));
      await drop();
      ids.push(...(await stored), await child.enqueue(round));
      await sleep(round * 5);
    }

    await until(async () => expect(await countsOf(client)).toEqual(NONE));
    expect(scene.without('returned', ids)).toEqual([]);
    expect(await child.terminate()).toEqual({ code: 0, signal: null });
    expect(child.stderr).toBe('');
  });

  it('ends every call by its deadline when the network goes silent', async ({ scene }) => {
    const { proxy, settings } = await scene[kind]();
    const queue = await scene.start(settings);
    const id = await queue.enqueue(new Task(), { delayMs: 60_000 });
    proxy.swallow();

    const errors = Promise.all(
      [
        queue.getJob(Task, id),
        queue.listJobs(Task),
        queue.cancel(Task, id),
        queue.pause(Task),
        queue.resume(Task),
        queue.stats(),
        queue.listSchedules(),
        queue.inspectDeadLetters('task'),
        queue.replayDeadLetters('task'),
        queue.discardDeadLetters('task'),
      ].map(errorOf),
    );

    expect(await timed(() => errors)).toBeLessThan(8000);
    for (const error of await errors) expect(error).toMatchObject({ code: 'STORE_UNAVAILABLE' });
    // The proxy never revives a connection, so this needs the silent ones to have been thrown away.
    proxy.restore();
    await until(async () => expect(await queue.getJob(Task, id)).toMatchObject({ state: 'delayed' }));
  });

  it('says that an unanswered enqueue may have been stored, and gives the id it runs under', async ({ scene }) => {
    const { proxy, settings, direct } = await scene[kind]();
    await scene.start(direct);
    const client = await scene.client({ ...settings, enqueueTimeoutMs: 1000 });
    await client.enqueue(new Task('first'));
    proxy.swallow('replies');

    const error = await errorOf(client.enqueue(new Task('unanswered')));

    expect(error).toMatchObject({ code: 'ENQUEUE_OUTCOME_UNKNOWN', jobs: [{ outcome: 'unknown' }] });
    expect(await scene.sees('started', { label: 'unanswered' })).toMatchObject([{ id: error.jobs[0].id }]);
  });

  it('aborts a run whose lease it cannot renew, and runs it again if the handler read its signal', async ({
    scene,
  }) => {
    const { proxy, settings } = await scene[kind]();
    const queue = await scene.start({ ...settings, leaseMs: LEASE_MS });
    const id = await queue.enqueue(new Task('heeds', { untilAborted: true }));
    await scene.sees('started', { id });

    await proxy.kill();
    await scene.sees('aborted', { id, code: 'JOB_LEASE_LOST' });
    await proxy.restart();

    expect(await scene.sees('started', { id }, 2)).toMatchObject([{ attempt: 1 }, { attempt: 1 }]);
    expect(scene.seen('completed')).toEqual([]);
  });
});

suite('when only the connection that waits for work is ended', () => {
  it('Postgres is listened to again', async ({ scene }) => {
    const { direct, connect } = await scene.postgres();
    // With these settings no poll comes to the rescue.
    await scene.start({ postgres: { ...direct.postgres, pollIntervalMs: 600_000 }, leaseMs: 3_000_000 });
    const client = await scene.client(direct);
    const admin = await connect();
    const endListener = `select pg_terminate_backend(pid) from pg_stat_activity where query ~ '^(listen .*|select)$'`;

    await until(async () => expect((await admin.query(endListener)).rowCount).toBe(1));

    for (const label of range(2)) await scene.sees('completed', { id: await client.enqueue(new Task(label)) });
    expect(await countsOf(client)).toEqual(NONE);
  });

  it('Redis is waited on again', async ({ scene }) => {
    const { direct, admin } = await scene.redis();
    await scene.start({ ...direct, runWorkers: ['task'] });
    const client = await scene.client(direct);
    const blocked = () => until(async () => /^id=(\d+) .* flags=b/m.exec(await admin.client('LIST'))[1]);
    const first = await blocked();

    await admin.client('KILL', 'ID', first);

    expect(await blocked()).not.toBe(first);
    await scene.sees('completed', { id: await client.enqueue(new Task()) });
  });
});

suite('a Postgres connection that is ended as it opens', () => {
  it('fails the call, and not the process', async ({ scene }) => {
    const postgres = await scene.postgres();
    // Holds back the server's words until it hangs up, so that its greeting and its farewell arrive together.
    const relay = createServer((client) => {
      const upstream = client.on('error', () => {}).pipe(connect(postgres.server.port, '127.0.0.1'));
      upstream.toArray().then(
        (chunks) => client.end(Buffer.concat(chunks)),
        () => client.destroy(),
      );
    });
    await postgres.proxy.kill();
    await once(relay.listen(postgres.proxy.port, '127.0.0.1'), 'listening');
    scene.defer(() => relay.close());
    const admin = await postgres.connect();
    const child = await scene.launch(postgres.settings);

    const endIt = `select pg_terminate_backend(pid) from pg_stat_activity
      where application_name = 'fluo-queue' and wait_event = 'ClientRead'`;
    await until(async () => expect((await admin.query(endIt)).rowCount).toBe(1));

    await child.exited;
    expect(child.stderr).not.toContain("Unhandled 'error' event");
    expect(child.stderr).toContain('STORE_UNAVAILABLE');
  });
});
