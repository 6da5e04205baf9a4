// `npm run test:install`: installs the packages in empty projects as a user would, then compiles and runs programs there.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import workspace from '../../package.json' with { type: 'json' };
import { emptyProject, pack, realFluoTarballs } from '../../tooling/outside-project.js';
import { freshDatabaseUrl, sharedRedisUrl } from '../../tooling/servers/for-tests.js';

// fluo's declarations need the DOM's types.
const TSC = '--strict --target es2022 --lib es2023,dom --module esnext --moduleResolution bundler'.split(' ');
const app = (name: string) => [`test/install/app/${name}.ts`, 'test/install/app/run-one-job.ts'];
const ORDERS = ['main', 'app.module', 'orders'].map((name) => `examples/orders/${name}.ts`);

const ways = [
  {
    way: 'tarballs',
    specs: (name: string, project: string) => pack(`packages/${name}`, project),
    adapt: (code: string) => code,
  },
  {
    way: 'git, as last committed',
    specs: (name: string) => (name === 'queue' ? [`@fluojs/queue@git+${pathToFileURL(resolve('.'))}`] : []),
    adapt: (code: string) => code.replaceAll("'@fluojs/queue-", "'@fluojs/queue/"),
  },
];

// The cases of one way share a project and run in order, each adding what it needs to the install before it.
describe.each(ways)('installed from $way', ({ specs, adapt }) => {
  let project: string;
  let remove: () => void;
  afterAll(() => remove());

  async function run(command: string, ...args: string[]): Promise<string[]> {
    const env = { ...process.env, REDIS_URL: undefined, DATABASE_URL: undefined, NODE_PATH: undefined };
    const { stdout } = await promisify(execFile)(command, args, { cwd: project, env }).catch((error) => {
      throw new Error(error.message + error.stdout);
    });
    return stdout.split('\n');
  }

  async function install(packages: string[]): Promise<void> {
    if (packages.length > 0) await run('npm', 'install', ...packages);
  }

  /** Declarations are checked too, so that one which needs a package that is not installed fails. */
  async function compile(sources: string[]): Promise<void> {
    for (const path of sources) writeFileSync(join(project, basename(path)), adapt(readFileSync(path, 'utf8')));
    await run(resolve('node_modules/.bin/tsc'), ...TSC, ...sources.map((path) => basename(path)));
  }

  function expectJobRan(output: string[], { on, without }: { on: string[]; without: string[] }): void {
    expect(output).toContain('Hello, world');
    for (const name of on) expect(output).toContain(`Loaded ${name}`);
    for (const name of without) expect(output).not.toContain(`Loaded ${name}`);
  }

  beforeAll(async () => {
    ({ project, remove } = emptyProject());
    await install([...specs('queue', project), `@types/node@${workspace.devDependencies['@types/node']}`]);
  });

  it('runs a job on Redis, and loads nothing of Postgres', async () => {
    await compile(app('redis'));
    const output = await run('node', 'redis.js', sharedRedisUrl());
    expectJobRan(output, { on: ['bullmq', 'ioredis'], without: ['kysely', 'pg', '@electric-sql/pglite'] });
  });

  it('runs a job on Postgres, and loads nothing of Redis', async () => {
    await install(specs('queue-db', project));
    await compile(app('postgres'));
    const output = await run('node', 'postgres.js', await freshDatabaseUrl());
    expectJobRan(output, { on: ['kysely', 'pg'], without: ['bullmq', 'ioredis', '@electric-sql/pglite'] });
  });

  it('runs a job on embedded Postgres, whose folder the command can then read', async () => {
    await install(specs('queue-console', project));
    await compile(app('embedded'));
    const output = await run('node', 'embedded.js', '.queue');
    expectJobRan(output, { on: ['@electric-sql/pglite'], without: ['bullmq', 'ioredis'] });
    const status = await run('npx', '--no', 'fluo-queue', 'status', '--data-dir', '.queue', '--json');
    expect(JSON.parse(status.join('\n'))).toMatchObject({ driver: 'database' });
  });

  it('shares its classes between entry points, and ships the assets of the dashboard', async () => {
    await compile(app('entry-points'));
    expect(await run('node', 'entry-points.js')).toContain('One copy of each class');
  });

  it(`runs the orders example on ${process.env.FLUO_PACKAGES ? 'the real fluo' : 'the fluo stand-in'}`, async () => {
    const realFluo = realFluoTarballs();
    await install(realFluo ?? pack('tooling/fluo-stand-in', project));
    await compile(ORDERS);
    // The stand-in is TypeScript source, and so needs a loader.
    const output = await run(realFluo ? 'node' : resolve('node_modules/.bin/tsx'), 'main.js');
    expect(output).toEqual(expect.arrayContaining(['Charged order-1', 'Charged order-2']));
  });
});
