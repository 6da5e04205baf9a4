import { migrationSql } from '@fluojs/queue-db';
import { describe, expect, it } from 'vitest';
import { available, freshDatabaseUrl, sharedPostgresUrl, uniqueName } from '../../../tooling/servers/for-tests.js';
import { range } from '../../queue/test/conformance/harness.js';
import { connect, queueOn } from './support.js';

describe.runIf(available('postgres'))('the schema', () => {
  it.each(['read committed', 'serializable'])('is made once when ten queues boot together under %s', async (level) => {
    const url = new URL(await freshDatabaseUrl());
    url.searchParams.set('options', `-c default_transaction_isolation=${level.replace(' ', '\\ ')}`);

    await Promise.all(range(10).map(() => queueOn({ connectionString: url.href }).start()));

    const { rows } = await (await connect(url.href)).query('select version from fluo_queue.queue_migrations');
    expect(rows).toEqual([{ version: 1 }]);
  });

  it('is left alone with migrate: false, and can be applied by hand, twice', async () => {
    const options = { connectionString: sharedPostgresUrl(), schema: `Mixed_${uniqueName()}`, migrate: false };
    const admin = await connect(options.connectionString);
    const queue = queueOn(options);

    await expect(queue.start()).rejects.toMatchObject({
      code: 'SCHEMA_MISMATCH',
      message: /does not exist.*fluo-queue migrate/,
    });
    expect((await admin.query('select from pg_namespace where nspname = $1', [options.schema])).rowCount).toBe(0);

    await admin.query(migrationSql({ schema: options.schema }).repeat(2));
    await queue.start();
    await queue.port.enqueue('mail', 'otp', {});
    expect(await queue.health()).toMatchObject({ healthy: true, depth: 1 });
  });

  it('is refused by a build that is older than it', async () => {
    const options = { connectionString: sharedPostgresUrl(), schema: uniqueName() };
    await queueOn(options).start();
    await (await connect(options.connectionString)).query(`insert into ${options.schema}.queue_migrations values (99)`);

    await expect(queueOn(options).start()).rejects.toThrow('is at version 99, and this build knows 1; upgrade');
  });

  it('tells a role that may not create it what to do, and then works with plain grants', async () => {
    const url = new URL(await freshDatabaseUrl());
    const admin = await connect(url.href);
    const role = uniqueName();
    await admin.query(`create role ${role} login`);
    url.username = role;
    const queue = queueOn({ connectionString: url.href });
    const ran = new Promise((resolve) => queue.processors.register('mail', 'otp', resolve));

    await expect(queue.start()).rejects.toThrow(/permission denied.*migrate --sql/);

    await admin.query(`${migrationSql()}
      grant usage on schema fluo_queue to ${role};
      grant select, insert, update, delete on all tables in schema fluo_queue to ${role}`);
    await queue.start();
    await queue.port.enqueue('mail', 'otp', 'hello');
    expect(await ran).toBe('hello');
  });
});
