import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

/** A server program that these helpers can start. */
export type Binary = 'postgres' | 'redis' | 'pgbouncer';

const searchPath = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];

/** The `bin` folders of versioned installs, which Debian and Homebrew keep off the PATH. Newest first. */
function versionedBinFolders(parent: string, name: RegExp): string[] {
  if (!existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((entry) => name.test(entry))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((entry) => join(parent, entry, 'bin'));
}

const inFolders = (folders: string[], name: string) => folders.map((folder) => join(folder, name));

function postgresCandidates(): string[] {
  const { POSTGRES_BIN_DIR } = process.env;
  const folders = POSTGRES_BIN_DIR
    ? [POSTGRES_BIN_DIR]
    : [
        ...searchPath,
        ...versionedBinFolders('/usr/lib/postgresql', /^\d/),
        ...versionedBinFolders('/opt/homebrew/opt', /^postgresql/),
        ...versionedBinFolders('/usr/local/opt', /^postgresql/),
      ];
  return inFolders(folders, 'postgres');
}

function redisCandidates(): string[] {
  const { REDIS_SERVER_BIN } = process.env;
  if (REDIS_SERVER_BIN) return [REDIS_SERVER_BIN];
  return [...inFolders(searchPath, 'redis-server'), ...inFolders(searchPath, 'valkey-server')];
}

const binaries = {
  postgres: { candidates: postgresCandidates, apt: 'postgresql', brew: 'postgresql@17' },
  redis: { candidates: redisCandidates, apt: 'redis-server', brew: 'redis' },
  pgbouncer: { candidates: () => inFolders(searchPath, 'pgbouncer'), apt: 'pgbouncer', brew: 'pgbouncer' },
};

/** The path of an installed server program. `POSTGRES_BIN_DIR` and `REDIS_SERVER_BIN` replace the search. */
export function findBinary(binary: Binary): string | undefined {
  return binaries[binary].candidates().find((path) => existsSync(path));
}

/** Says that a program is missing and how to install it. */
export function describeMissing(binary: Binary): string {
  const { apt, brew } = binaries[binary];
  return `${binary} is not installed. Install it with "apt-get install ${apt}" or "brew install ${brew}".`;
}

/** Like {@link findBinary}, but throws with installation advice when the program is missing. */
export function requireBinary(binary: Binary): string {
  const path = findBinary(binary);
  if (!path) throw new Error(describeMissing(binary));
  return path;
}

/** The path of a program that ships beside the Postgres server, such as `initdb`. */
export function postgresTool(name: string): string {
  return join(dirname(realpathSync(requireBinary('postgres'))), name);
}
