import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, realpath, rm, symlink } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export type Unlock = () => Promise<void>;

const LOCK_PREFIX = 'fluo-queue-lock-';

/**
 * Takes a folder for this process, or gives `undefined` if another has it. The lock is a listening socket, because the
 * kernel answers for it exactly as long as its process lives. A lock file that expires would make a restart after a
 * crash wait, and would let a stalled process be robbed.
 */
export async function lockFolder(folder: string): Promise<Unlock | undefined> {
  const realFolder = await realpath(folder);
  return process.platform === 'win32' ? lockByPipe(realFolder) : lockBySocketFile(realFolder);
}

async function lockByPipe(folder: string): Promise<Unlock | undefined> {
  const name = `\\\\.\\pipe\\fluo-queue-${createHash('sha256').update(folder).digest('hex')}`;
  const server = await listenOn(name).catch(() => undefined);
  return server && (async () => void server.close());
}

/** Each contender shows itself before it looks for others, so two at once may both be refused but never both admitted. */
async function lockBySocketFile(folder: string): Promise<Unlock | undefined> {
  const ownName = LOCK_PREFIX + randomBytes(6).toString('hex');
  // A socket's path is limited to about 100 bytes.
  const shortcut = join(tmpdir(), ownName);
  await symlink(folder, shortcut);
  try {
    const server = await listenOn(join(shortcut, ownName));
    const unlock = (): Promise<void> => {
      server.close();
      return rm(join(folder, ownName), { force: true });
    };
    for (const name of await readdir(folder)) {
      if (!name.startsWith(LOCK_PREFIX) || name === ownName) continue;
      if (await isAlive(join(shortcut, name))) return unlock().then(() => undefined);
      await rm(join(folder, name), { force: true });
    }
    return unlock;
  } finally {
    await rm(shortcut);
  }
}

async function listenOn(path: string): Promise<Server> {
  // Without `exclusive`, the workers of a Node cluster would share one socket.
  const server = createServer((socket) => socket.destroy()).listen({ path, exclusive: true });
  await once(server, 'listening');
  return server.unref();
}

async function isAlive(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(
      () => true,
      ({ code }: NodeJS.ErrnoException) => code !== 'ECONNREFUSED' && code !== 'ENOENT',
    )
    .finally(() => socket.destroy());
}
