import { expect } from 'vitest';
import { countsOf, it, LEASE_MS, NONE, onEach, range, suite, until } from './support/scene.js';
import { machineTime, Task } from './support/tasks.js';

/** Keeps a process running as a supervisor would, until the test ends. */
function supervise(scene, settings) {
  const supervisor = { deaths: 0, ended: false };
  scene.defer(() => Object.assign(supervisor, { ended: true }));
  void (async () => {
    while (!supervisor.ended) {
      const child = await scene.launch(settings);
      // Runs before the kill that `launch` has just deferred.
      scene.defer(() => Object.assign(supervisor, { ended: true }));
      await child.exited;
      supervisor.deaths++;
    }
  })();
  return supervisor;
}

onEach(['redis', 'postgres'], (kind) => {
  it("runs a killed worker's job elsewhere within 25 s by default", async ({ scene, annotate }) => {
    const { direct } = await scene[kind]();
    const child = await scene.spawn(direct);
    const id = await child.enqueue('orphan', { onlyIn: 'child', hang: true });
    await scene.sees('started', { id });

    // The lease is at its longest just after the claim.
    const killedAt = machineTime();
    await child.kill();
    await scene.start({ ...direct, name: 'heir' });

    const [{ at, attempt }] = await scene.sees('started', { id, by: 'heir' });
    await annotate(`Running elsewhere after ${Math.round(at - killedAt)} ms`);
    expect(at - killedAt).toBeLessThan(25_000);
    expect(attempt).toBe(1);
  });

  it('uses no attempt for two crashes, and completes the job on its third run', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const settings = { ...direct, leaseMs: LEASE_MS };
    const id = await (await scene.client(direct)).enqueue(new Task('unlucky', { onlyIn: 'child', die: true }));

    for (const _ of range(2)) expect(await (await scene.launch(settings)).exited).toMatchObject({ signal: 'SIGKILL' });
    const queue = await scene.start(settings);

    await scene.sees('completed', { id });
    expect(scene.seen('started').map(({ attempt }) => attempt)).toEqual([1, 1, 1]);
    expect(await countsOf(queue)).toEqual(NONE);
  });

  it('shows one dead letter for a job that crashes with attempts left, and replays it afresh', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const settings = { ...direct, leaseMs: LEASE_MS, maxCrashes: 2 };
    const task = new Task('fatal', { onlyIn: 'child', die: true });
    const id = await (await scene.client(direct)).enqueue(task, { attempts: 5 });

    for (const _ of range(2)) await (await scene.launch(settings)).exited;
    const queue = await scene.start(settings);

    await scene.sees('dead', { id });
    expect(await queue.inspectDeadLetters('task')).toMatchObject({
      malformedRecordCount: 0,
      records: [{ jobId: id, payload: { label: 'fatal' }, errorMessage: expect.stringContaining('died or stalled 2') }],
    });
    expect(await queue.replayDeadLetters('task')).toBe(1);
    await scene.sees('completed', { id });
  });

  it('does not kill a job for a crash that came before its final run began', async ({ scene }) => {
    const { direct } = await scene[kind]();
    // With `maxCrashes: 1` every run is a final one, so the second job is claimed but must wait for its turn.
    const settings = { ...direct, leaseMs: LEASE_MS, maxCrashes: 1, worker: { concurrency: 2 } };
    const client = await scene.client(direct);
    const [fatal, bystander] = await client.enqueueMany([new Task('fatal', { die: true }), new Task('bystander')]);

    await (await scene.launch(settings)).exited;
    expect(await countsOf(client)).toEqual({ ...NONE, active: 2 });
    await scene.spawn(settings);

    await scene.sees('completed', { id: bystander });
    expect(await scene.sees('dead')).toMatchObject([{ id: fatal }]);
  });

  it.for([
    ['success', {}],
    ['failure', { failures: 1 }],
  ])('refuses the late %s of a process that was blocked for three leases', async ([, script], { scene }) => {
    const { direct } = await scene[kind]();
    const settings = { ...direct, leaseMs: LEASE_MS, keepCompletedMs: 60_000 };
    const child = await scene.spawn(settings);
    const client = await scene.client(direct);
    const id = await client.enqueue(new Task('blocked', { onlyIn: 'child', spinMs: 3 * LEASE_MS, ...script }));
    await scene.sees('started', { id });

    await scene.start({ ...settings, name: 'heir' });
    await scene.sees('completed', { id, by: 'heir' });
    await child.terminate();

    expect(await client.getJob(Task, id)).toMatchObject({ state: 'completed', result: 'heir' });
    expect(await countsOf(client)).toEqual({ ...NONE, completed: 1 });
    expect((await client.inspectDeadLetters('task')).records).toEqual([]);
    expect(['completed', 'failed'].flatMap((event) => scene.seen(event, { by: 'child' }))).toEqual([]);
  });

  it('gives an aborted handler half a second before its slot goes to the next job', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const queue = await scene.start({ ...direct, worker: { timeoutMs: 200 } });

    await queue.enqueueMany([new Task('deaf', { hang: true }), new Task('next')]);

    const [deaf, next] = await scene.sees('started', {}, 2);
    expect(next.at - deaf.at).toBeGreaterThan(200 + 400);
  });
});

onEach(['redis', 'postgres', 'both', 'embedded'], (kind) => {
  it('kills only the one job that crashes workers, and none of its neighbours', { timeout: 120_000 }, async ({
    scene,
  }) => {
    const { settings, direct = settings } = await scene[kind]();
    const tasks = range(1000).map((index) => new Task(index, { sleepMs: index % 3 }));
    const producer = await scene.client(direct);
    const good = await producer.enqueueMany(tasks.toSpliced(500, 0, new Task('poison', { sleepMs: 1, die: true })));
    const [poison] = good.splice(500, 1);
    await producer.stop();

    const supervisor = supervise(scene, { ...direct, leaseMs: LEASE_MS, worker: { concurrency: 8 } });

    await until(() => expect(scene.seen('dead')).not.toEqual([]), 90_000);
    await until(() => expect(scene.without('returned', good)).toEqual([]));
    expect(scene.seen('dead')).toMatchObject([{ id: poison }]);
    expect(scene.seen('started', { id: poison })).toHaveLength(3);
    expect(supervisor.deaths).toBe(3);
  });
});

suite('an embedded database', () => {
  it('keeps every acknowledged job through kill -9, in mid-write too', async ({ scene }) => {
    const { settings } = scene.embedded();
    const ids = [];

    for (const round of range(3)) {
      const child = await scene.spawn({ ...settings, runWorkers: false });
      const writing = (async () => {
        for (;;) ids.push(await child.enqueue(round));
      })().catch(() => {});
      await until(() => expect(ids.length).toBeGreaterThan(50 * (round + 1)));
      await child.kill();
      await writing;
    }

    await scene.spawn(settings);
    await until(() => expect(scene.without('completed', ids)).toEqual([]));
  });

  it('refuses a second process, even while the first is frozen, until the first is gone', async ({ scene }) => {
    const { settings } = scene.embedded();
    const first = await scene.spawn({ ...settings, runWorkers: false });
    const id = await first.enqueue('kept');

    for (const signal of ['SIGCONT', 'SIGSTOP']) {
      first.signal(signal);
      await expect(scene.spawn(settings)).rejects.toThrow('is open in another process');
    }
    await first.kill();

    const next = await scene.spawn(settings);
    await scene.sees('completed', { id });
    expect(await next.terminate()).toEqual({ code: 0, signal: null });
  });
});
