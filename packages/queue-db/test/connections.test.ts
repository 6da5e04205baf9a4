import { CamelCasePlugin, Kysely, ParseJSONResultsPlugin, PostgresDialect, sql, WithSchemaPlugin } from 'kysely';
import pg from 'pg';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { available, freshDatabaseUrl, sharedPostgresUrl, uniqueName } from '../../../tooling/servers/for-tests.js';
import { countsOf, defineWork, eventually, NONE, nextEvents, range } from '../../queue/test/conformance/harness.js';
import { connect, queueOn } from './support.js';

/** A pool with the kinds of settings that applications give theirs. */
function customPool() {
  const settings =
    'search_path=elsewhere TimeZone=Asia/Kathmandu DateStyle=German default_transaction_isolation=serializable';
  const pool = new pg.Pool({
    connectionString: sharedPostgresUrl(),
    max: 2,
    options: settings.replace(/\S+/g, '-c $&'),
    types: { getTypeParser: (oid) => (oid === pg.types.builtins.TEXT ? String : () => 'parsed by the application') },
  });
  onTestFinished(() => pool.end());
  return pool;
}

describe.runIf(available('postgres'))('connections', () => {
  it.each(['pool', 'kysely'])('gives the same results on a lent %s, and leaves it as it was', async (kind) => {
    const pool = customPool();
    const plugins = [new CamelCasePlugin(), new ParseJSONResultsPlugin(), new WithSchemaPlugin('elsewhere')];
    const kysely = new Kysely({ dialect: new PostgresDialect({ pool }), plugins });
    const settings = async () =>
      (
        await sql`select string_agg(name || setting, ',' order by name) as all from pg_settings where name !~ '^plpgsql'`.execute(
          kysely,
        )
      ).rows;
    const before = await settings();
    const seen = [];
    const handle = (value) => (value.fail_now ? Promise.reject(new Error('no')) : seen.push(value));
    const { Job, worker, jobName } = defineWork(handle, { concurrency: 4, rateLimiter: { max: 500, duration: 50 } });
    const queue = queueOn({ [kind]: { pool, kysely }[kind], schema: uniqueName() }, { workers: [worker] });
    await queue.start();
    const value = { snake_case: '{"looks":"like json"}', at: new Date(1234) };

    const [deadId] = await Promise.all(
      [{ fail_now: true }, ...range(50).map(() => value)].map((each) => queue.enqueue(new Job(each))),
    );

    await eventually(() => countsOf(queue, jobName)).toEqual({ ...NONE, dead: 1 });
    expect(seen).toEqual(range(50).map(() => value));
    expect(Math.abs((await queue.getJob(Job, deadId)).finishedAt - Date.now())).toBeLessThan(60_000);
    await queue.stop();
    expect(await settings()).toEqual(before);
    expect(pool.listenerCount('error')).toBe(0);
  });

  it('uses at most six for twenty busy queues, and none after stop', async () => {
    const connectionString = await freshDatabaseUrl();
    const admin = await connect(connectionString);
    const open = async () =>
      (
        await admin.query(
          "select from pg_stat_activity where datname = current_database() and application_name = 'fluo-queue'",
        )
      ).rowCount;
    const works = range(20).map(() => defineWork(() => {}));
    const queue = queueOn({ connectionString }, { workers: works.map(({ worker }) => worker) });
    await queue.start();
    const completed = nextEvents(queue, 'completed', 400);

    await Promise.all(works.flatMap(({ Job }) => range(20).map(() => queue.enqueue(new Job()))));
    await completed;

    await eventually(open).toBe(6);
    await queue.stop();
    await eventually(open).toBe(0);
  });

  it("does not spin after the database's clock has fallen behind this process's", async () => {
    const pool = customPool();
    const { Job, worker } = defineWork(() => {});
    const queue = queueOn({ pool, schema: uniqueName() }, { workers: [worker] });
    await queue.start();
    await Promise.all([nextEvents(queue, 'completed'), queue.enqueue(new Job())]);
    const now = performance.now.bind(performance);
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 500);
    onTestFinished(() => clock.mockRestore());
    const queries = vi.spyOn(pool, 'connect');

    await Promise.all([nextEvents(queue, 'completed'), queue.enqueue(new Job(), { delayMs: 400 })]);

    expect(queries.mock.calls.length).toBeLessThan(50);
  });

  it("finds another process's jobs by polling alone", async () => {
    const options = { connectionString: sharedPostgresUrl(), schema: uniqueName(), listen: false, pollIntervalMs: 50 };
    const { Job, worker } = defineWork(() => {});
    const consumer = queueOn(options, { workers: [worker] });
    await consumer.start();
    const completed = nextEvents(consumer, 'completed');

    const id = await queueOn(options, { workers: [worker] }).enqueue(new Job());

    expect(await completed).toMatchObject([{ id }]);
  });

  it('is unhealthy while it cannot claim, though the server answers', async () => {
    const options = { connectionString: sharedPostgresUrl(), schema: uniqueName() };
    const admin = await connect(options.connectionString);
    const queue = queueOn(options, { workers: [defineWork(() => {}).worker] });
    await queue.start();
    const health = () => queue.createPlatformStatusSnapshot().health;

    await admin.query(`alter function ${options.schema}.survey_lanes rename to elsewhere`);
    await eventually(health).toMatchObject({
      status: 'unhealthy',
      reason: expect.stringContaining('cannot claim jobs'),
    });
    expect(await queue.health()).toMatchObject({ healthy: false });

    await admin.query(`alter function ${options.schema}.elsewhere rename to survey_lanes`);
    await eventually(health).toMatchObject({ status: 'healthy' });
  });
});

it.each(['postgres://app:se/cret@127.0.0.1:1/jobs', 'postgres://app:secret@127.0.0.1:1/jobs?sslrootcert=/no/such.pem'])(
  'refuses at once the URL %s, which could never connect',
  (connectionString) => {
    expect(() => queueOn({ connectionString })).toThrow(/connectionString must be a postgres:.*type string$/);
  },
);
