import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { postgresDriver } from '@fluojs/queue-db';
import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { available, sharedPostgresUrl, uniqueName } from '../../../tooling/servers/for-tests.js';
import { freePort } from '../../../tooling/servers/index.js';
import { countsOf, openQueue, outcomeOf, runCommand, startCommand, startMailQueue, stores } from './support.js';

describe('fluo-queue', () => {
  it('creates no data folder when it only reads', async () => {
    const folder = join(tmpdir(), uniqueName());
    const { code, stderr } = await runCommand(['status', '--data-dir', folder]);
    expect([code, existsSync(folder)]).toEqual([1, false]);
    expect(stderr).toContain(folder);
  });

  it('reports a wrong URL, a mistyped option and a dead store in one line, without the password', async () => {
    const at = `app:hunter2@127.0.0.1:${await freePort()}`;
    const results = await Promise.all([
      runCommand(['status'], { env: { DATABASE_URL: `mysql://${at}` } }),
      runCommand(['status', `--reddis=redis://${at}`]),
      runCommand(['status', '--databse=postgres://127.0.0.1/app?password=hunter2']),
      runCommand(['status', '--redis', `redis://${at}/jobs`]),
      runCommand(['status', '--redis', `redis://${at}`, '--driver', 'database']),
      runCommand(['status', '--redis', `redis://${at}`, '--database', `postgres://${at}/app`]),
    ]);
    expect(results.map(({ code }) => code)).toEqual([2, 2, 2, 2, 2, 1]);
    for (const { stdout, stderr } of results) {
      expect(stdout + stderr).toMatch(/^error: .+\n$/);
      expect(stderr).not.toContain('hunter2');
    }
  });
});

describe.runIf(available('redis'))('fluo-queue on Redis', () => {
  it('enqueues a whole file or none of it, then pauses, lists and cancels', async () => {
    const { options, flags } = stores.redis();
    const queue = openQueue(options);
    const [bad, good, paused] = await Promise.all([
      runCommand(['enqueue', 'mail', 'send', ...flags], { input: '{"n":0}\n{"n":}\n' }),
      runCommand(['enqueue', 'mail', 'send', '--attempts', '7', '--json', ...flags], { input: '{"n":1}\n{"n":2}\n' }),
      runCommand(['pause', 'mail', ...flags]),
    ]);
    expect(bad).toMatchObject({ code: 2, stderr: expect.stringContaining('standard input, line 2') });
    expect(paused.code).toBe(0);
    const { ids } = JSON.parse(good.stdout);

    const listed = JSON.parse((await runCommand(['jobs', 'mail', '--json', ...flags])).stdout);
    expect(listed.jobs).toMatchObject([1, 2].map((n, index) => ({ id: ids[index], payload: { n }, maxAttempts: 7 })));

    const cancels = await Promise.all([ids[0], 'none'].map((id) => runCommand(['cancel', 'mail', id, ...flags])));
    expect(cancels.map(({ code }) => code)).toEqual([0, 4]);
    expect((await queue.stats()).queues).toMatchObject([{ paused: true, counts: { waiting: 1 } }]);
  });

  it('shows errors as inert text, replays, and discards only when confirmed', async () => {
    const { options, flags } = stores.redis();
    const { queue, kill, repair } = await startMailQueue(options);
    const error = 'Refused \x1b[2J\x9b31m\u202e\nsecond line';
    const [first] = await kill({ error }, { error });
    repair();

    const [list, json, unconfirmed] = await Promise.all([
      runCommand(['dead', 'list', 'send', ...flags]),
      runCommand(['job', 'mail', first, '--json', ...flags]),
      runCommand(['dead', 'discard', 'send', ...flags]),
    ]);
    expect(list.stdout).toContain(String.raw`Refused \u001b[2J\u009b31m\u202e\nsecond line`);
    expect(json.stdout).toMatch(/^[\n -~]+$/);
    expect(JSON.parse(json.stdout).errorMessage).toBe(error);
    expect(unconfirmed).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });

    expect((await runCommand(['dead', 'replay', 'send', '--id', first, ...flags])).stdout).toBe(
      'Replayed 1 dead send job.\n',
    );
    expect((await runCommand(['dead', 'discard', 'send', '--yes', ...flags])).stdout).toBe(
      'Discarded 1 dead send job.\n',
    );
    expect(await countsOf(queue, 'mail')).toMatchObject({ completed: 1, dead: 0 });
  });

  it('leads from a wrong name to the right one', async () => {
    const { options, flags } = stores.redis();
    await (await startMailQueue(options)).kill({ error: 'Bounced' });
    const [status, dead, jobs] = await Promise.all(
      [['status'], ['dead', 'list', 'mail'], ['jobs', 'mial']].map((args) => runCommand([...args, ...flags])),
    );
    expect(status.stdout).toContain('Names of dead jobs in mail: send');
    expect(dead.stderr).toContain('Names of dead jobs in mail: send');
    expect(jobs.stderr).toContain('No queue named mial');
  });

  it('says exactly where an interrupted enqueue stopped', async () => {
    const { options, flags } = stores.redis();
    const queue = openQueue(options);
    const child = startCommand(['enqueue', 'mail', 'send', ...flags]);
    const outcome = outcomeOf(child);
    child.stdin.end('{}\n'.repeat(200_000));
    await expect.poll(() => countsOf(queue, 'mail'), { timeout: 30_000 }).toBeDefined();
    child.kill('SIGINT');

    const { code, stderr } = await outcome;
    const { waiting } = await countsOf(queue, 'mail');
    expect(code).toBe(3);
    expect(stderr.replaceAll(',', '')).toContain(
      `first ${waiting} of 200000 jobs. The next is on line ${waiting + 1}.`,
    );
  });

  it('serves the dashboard on loopback until it is interrupted', async () => {
    const child = startCommand(['dashboard', '--port', '0', ...stores.redis().flags]);
    const [url] = String(await once(child.stdout, 'data')).match(/http:\S+/);
    const { origin, hostname, searchParams } = new URL(url);
    expect(hostname).toBe('127.0.0.1');
    expect((await fetch(origin)).status).toBe(401);
    const metrics = await fetch(`${origin}/metrics`, {
      headers: { authorization: `Bearer ${searchParams.get('token')}` },
    });
    expect(await metrics.text()).toContain('fluo_queue_live_store{driver="bullmq"} 1');

    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual([0, null]);
  });
});

describe.runIf(available('postgres'))('fluo-queue on Postgres', () => {
  it('makes the tables only through migrate, or through the script that it prints', async () => {
    const [applied, scripted] = [uniqueName(), uniqueName()];
    const client = new pg.Client(sharedPostgresUrl());
    await client.connect();
    onTestFinished(() => client.end());
    const [status, migrate, script] = await Promise.all([
      runCommand(['status', ...stores.postgres(scripted).flags]),
      runCommand(['migrate', ...stores.postgres(applied).flags]),
      runCommand(['migrate', '--sql', '--schema', scripted]),
    ]);
    expect([status.code, migrate.code]).toEqual([1, 0]);
    expect((await client.query('select from pg_namespace where nspname = $1', [scripted])).rowCount).toBe(0);

    await client.query(script.stdout);
    for (const schema of [applied, scripted]) {
      const database = postgresDriver({ connectionString: sharedPostgresUrl(), schema, migrate: false });
      expect(await openQueue({ database }).stats()).toEqual({ queues: [] });
    }
  });

  it.runIf(available('redis'))('says how to leave out a database that has no queue', async () => {
    const env = { DATABASE_URL: sharedPostgresUrl() };
    const args = ['status', '--schema', uniqueName(), ...stores.redis().flags];
    expect(await runCommand(args, { env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--database ''"),
    });
    expect((await runCommand([...args, '--database', ''], { env })).code).toBe(0);
  });

  it('shows the failover, and what it still can, while Redis is down', async () => {
    const { options, flags } = stores.postgres();
    await openQueue(options).port.enqueue('mail', 'send', {});
    const env = { REDIS_URL: `redis://127.0.0.1:${await freePort()}` };
    const { code, stdout } = await runCommand(['status', ...flags], { env });
    expect(code).toBe(3);
    expect(stdout).toMatch(/^Failed over to Postgres\n {2}Redis: .+\n\nQUEUE +WAITING.*\nmail +1 +0/);
  });
});
