import { expect } from 'vitest';
import { countsOf, it, NONE, onEach, range, timed } from './support/scene.js';
import { Errand, machineTime, Task } from './support/tasks.js';

const CLEAN_EXIT = { code: 0, signal: null };
const BUDGET_MS = 1000;
/** The budget, half a second to hand jobs back, and slack for a busy machine. */
const ON_TIME_MS = BUDGET_MS + 2500;

onEach(['redis', 'postgres', 'both'], (kind) => {
  it.for(['killed', 'silent'])('stops on time and exits by itself when its stores are %s', async (fault, { scene }) => {
    const stores = await scene[kind]();
    const child = await scene.spawn({ ...stores.settings, workerShutdownTimeoutMs: BUDGET_MS });
    await scene.sees('started', { id: await child.enqueue('stuck', { hang: true }) });
    for (const { server, proxy } of kind === 'both' ? [stores.redis, stores.postgres] : [stores]) {
      await (fault === 'killed' ? server.kill() : proxy.swallow());
    }

    expect(await timed(() => child.terminate())).toBeLessThan(ON_TIME_MS);
    expect(await child.exited).toEqual(CLEAN_EXIT);
    expect(child.stderr).toBe('');
  });

  it('gives three stuck jobs one shared budget, and another process gets them at once', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const settings = { ...direct, workerShutdownTimeoutMs: BUDGET_MS, worker: { concurrency: 2 } };
    const child = await scene.spawn(settings);
    const stuck = { onlyIn: 'child', hang: true };
    const client = await scene.client(direct);
    await client.enqueueMany([new Task(1, stuck), new Task(2, stuck), new Errand(3, stuck)]);
    await scene.sees('started', { by: 'child' }, 3);
    await scene.start({ ...settings, name: 'heir' });

    expect(await timed(() => child.terminate())).toBeLessThan(ON_TIME_MS);

    const exitedAt = machineTime();
    expect(await child.exited).toEqual(CLEAN_EXIT);
    for (const { at, attempt } of await scene.sees('started', { by: 'heir' }, 3)) {
      expect(attempt).toBe(1);
      expect(at - exitedAt).toBeLessThan(3000);
    }
  });

  it('starts no job in a fast queue, and kills none, while a slow one drains', async ({ scene }) => {
    const { direct } = await scene[kind]();
    const queue = await scene.start({ ...direct, workerShutdownTimeoutMs: 10_000 });
    const slow = await queue.enqueue(new Task('slow', { sleepMs: 2000 }));
    await queue.enqueueMany(range(2000).map(() => new Errand('fast', { sleepMs: 5, needsApplication: true })));
    await scene.sees('started', { id: slow });
    await scene.sees('returned', { label: 'fast' }, 10);

    const stopped = queue.stop();
    const startedBefore = scene.seen('started').length;
    await stopped;

    expect(scene.seen('started')).toHaveLength(startedBefore);
    const client = await scene.client(direct);
    const done = scene.seen('returned', { label: 'fast' }).length;
    expect(await countsOf(client, 'errand')).toEqual({ ...NONE, waiting: 2000 - done });
    expect(await countsOf(client, 'task')).toEqual(NONE);
  });
});
