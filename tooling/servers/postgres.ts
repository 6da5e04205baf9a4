import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import pg from 'pg';
import { postgresTool } from './binaries.js';
import { freePort, HOST } from './ports.js';
import { type Server, ServerProcess, unprivileged } from './server-process.js';

/** A throwaway Postgres. Its `url` is the `postgres` database, as the superuser `postgres`, with no password. */
export interface PostgresServer extends Server {
  /** Creates an empty database and gives its URL. */
  createDatabase(): Promise<string>;
}

const run = promisify(execFile);
const CACHE = fileURLToPath(new URL('../../node_modules/.cache/postgres-templates', import.meta.url));

/** Fills `dataDir` with an empty cluster. `initdb` takes seconds and a copy does not, so its result is cached. */
async function createCluster(dataDir: string): Promise<void> {
  const { stdout: version } = await run(postgresTool('postgres'), ['--version']);
  const template = join(CACHE, `${version}${process.getuid?.()}`.replace(/\W+/g, '-'));
  if (existsSync(template)) {
    await run('cp', ['-Rp', template, dataDir]);
    return;
  }
  const flags = ['--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'];
  await run(postgresTool('initdb'), [...flags, dataDir], { ...unprivileged, cwd: '/' });
  const draft = join(CACHE, randomUUID());
  await mkdir(CACHE, { recursive: true });
  await run('cp', ['-Rp', dataDir, draft]);
  // The rename fails when another process has just cached the same thing.
  await rename(draft, template).catch(() => rm(draft, { recursive: true }));
}

/** Creates an empty database on the server at `serverUrl` and gives its URL. */
export async function createDatabase(serverUrl: string): Promise<string> {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(serverUrl);
  await client.connect();
  await client.query(`create database ${name}`).finally(() => client.end());
  return new URL(name, serverUrl).href;
}

/** Starts a Postgres with its own durable defaults. `settings` are `postgresql.conf` entries. */
export async function startPostgres(
  options: { settings?: Record<string, string | number | boolean> } = {},
): Promise<PostgresServer> {
  const command = postgresTool('postgres');
  const server = new ServerProcess('postgres');
  const dataDir = join(server.folder, 'data');
  await createCluster(dataDir).catch(async (error) => {
    await server.stop();
    throw error;
  });

  const port = await freePort();
  const settings = { listen_addresses: HOST, port, unix_socket_directories: '', ...options.settings };
  const controls = await server.start({
    command,
    args: ['-D', dataDir, ...Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`])],
    readyLine: /ready to accept connections/,
  });
  const url = `postgres://postgres@${HOST}:${port}/postgres`;
  return { url, port, ...controls, createDatabase: () => createDatabase(url) };
}
