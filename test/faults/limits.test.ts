import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { expect } from 'vitest';
import { countsOf, it, NONE, suite, until } from './support/scene.js';
import { Task } from './support/tasks.js';

// The manual admits these limits. If one of these tests fails, a limit has gone and the manual is out of date.

suite('the limits of Redis', () => {
  it('one that keeps nothing on disk loses its jobs in a crash, and the queue goes on', async ({ scene }) => {
    const { server, direct } = await scene.redis([]);
    const queue = await scene.start(direct);
    const id = await queue.enqueue(new Task(), { delayMs: 60_000 });

    await server.restart();

    await scene.sees('completed', { id: await queue.enqueue(new Task()) });
    expect(await queue.getJob(Task, id)).toBeUndefined();
  });

  it("a job that is due stays in BullMQ's delayed set until the next claim or enqueue", async ({ scene }) => {
    const { admin, direct } = await scene.redis();
    const client = await scene.client(direct);
    const id = await client.enqueue(new Task(), { delayMs: 100 });

    await until(async () => expect(await countsOf(client)).toEqual({ ...NONE, waiting: 1 }));

    expect(await admin.zrange('bull:task:delayed', 0, -1)).toEqual([id]);
    await client.enqueue(new Task());
    expect(await admin.zrange('bull:task:delayed', 0, -1)).toEqual([]);
  });

  it('a process that boots with Postgres down knows of no pause', async ({ scene }) => {
    const { postgres, direct } = await scene.both();
    const client = await scene.client(direct);
    await client.pause(Task);
    const id = await client.enqueue(new Task());
    await postgres.server.kill();

    await scene.start(direct);

    expect(await scene.sees('completed')).toMatchObject([{ id }]);
  });
});

suite(
  'the limits of an embedded database',
  () => {
    it('it runs with fsync off', async ({ scene }) => {
      const { settings } = scene.embedded();
      await (await scene.client(settings)).stop();
      const database = await PGlite.create(join(settings.dataDir, 'postgres'));
      scene.defer(() => database.close());

      expect((await database.query('show fsync')).rows).toEqual([{ fsync: 'off' }]);
    });
  },
  { concurrent: false },
);
