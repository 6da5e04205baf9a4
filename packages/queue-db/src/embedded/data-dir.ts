import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import { ConfigurationError, QueueError } from '@fluojs/queue/driver';
import { lockFolder } from './folder-lock.js';

export interface EmbeddedDatabase {
  readonly pglite: PGlite;
  close(): Promise<void>;
}

async function startPGlite(directory?: string): Promise<PGlite> {
  const { PGlite } = await import('@electric-sql/pglite');
  return PGlite.create(directory);
}

export async function openInMemory(): Promise<EmbeddedDatabase> {
  const pglite = await startPGlite();
  return { pglite, close: () => pglite.close() };
}

/** Opens the database in `dataDir`, for this process alone: two on one directory would silently lose each other's writes. */
export async function openDataDir(dataDir: string, mayCreate: boolean): Promise<EmbeddedDatabase> {
  const cluster = join(dataDir, 'postgres');
  if (!mayCreate && !existsSync(cluster)) {
    throw new QueueError('SCHEMA_MISMATCH', `There is no embedded queue database in ${dataDir}`);
  }
  await mkdir(dataDir, { recursive: true });
  const unlock = await lockFolder(dataDir);
  if (!unlock) {
    throw new ConfigurationError(
      `The embedded database in ${dataDir} is open in another process; stop that one, or share a Postgres server`,
    );
  }
  try {
    if (!existsSync(cluster)) await createCluster(cluster);
    const pglite = await startPGlite(cluster);
    return { pglite, close: () => pglite.close().finally(unlock) };
  } catch (error) {
    await unlock();
    throw error;
  }
}

/** Creating takes seconds. It happens beside the real place, so that an interruption leaves no half-made database. */
async function createCluster(cluster: string): Promise<void> {
  const draft = `${cluster}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await startPGlite(draft)).close();
  await rename(draft, cluster);
}
