import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { requireBinary } from './binaries.js';
import { freePort, HOST } from './ports.js';
import { createDatabase, type PostgresServer } from './postgres.js';
import { ServerProcess } from './server-process.js';

/** Starts a PgBouncer in transaction mode before every database of `postgres`. Its URLs all go through the pooler. */
export async function startPgBouncer(postgres: { url: string }): Promise<PostgresServer> {
  const command = requireBinary('pgbouncer');
  const server = new ServerProcess('pgbouncer');
  const url = new URL(postgres.url);
  const port = await freePort();
  const config = join(server.folder, 'pgbouncer.ini');
  await writeFile(
    config,
    `[databases]
* = host=${HOST} port=${url.port} user=${url.username}

[pgbouncer]
listen_addr = ${HOST}
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
max_client_conn = 500
`,
  );
  const controls = await server.start({ command, args: [config], readyLine: /process up/ });
  url.port = String(port);
  return { url: url.href, port, ...controls, createDatabase: () => createDatabase(url.href) };
}
