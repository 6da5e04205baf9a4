import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'tsup';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/**
 * Compiles a program and the packages' source into plain JavaScript, and gives its path. A process that is killed and
 * restarted again and again would otherwise spend most of its life in a loader.
 */
export async function compileProgram(source: URL): Promise<{ path: string; remove(): void }> {
  const entry = fileURLToPath(source);
  // Under node_modules, the output finds the one dependency that cannot be bundled.
  const outDir = join(ROOT, 'node_modules/.cache/programs', randomUUID());
  await build({
    entry: [entry],
    outDir,
    config: false,
    tsconfig: join(ROOT, 'tsconfig.json'),
    format: 'esm',
    target: 'node20',
    silent: true,
    removeNodeProtocol: false,
    outExtension: () => ({ js: '.mjs' }),
    noExternal: [/^(?!@electric-sql\/pglite|pg-native)/],
    external: ['@electric-sql/pglite', 'pg-native'],
    banner: {
      js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
    },
  });
  return {
    path: join(outDir, basename(entry).replace(/\.ts$/, '.mjs')),
    remove: () => rmSync(outDir, { recursive: true, force: true }),
  };
}

/** A child process that gets its settings as JSON, and reads them with `readSettings`. */
export class Program {
  readonly child: ChildProcess;
  readonly exited: Promise<{ code: number | null; signal: string | null }>;
  stderr = '';

  constructor(path: string, settings: object) {
    this.child = fork(path, [JSON.stringify(settings)], { execArgv: [], stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
    this.child.stderr?.on('data', (chunk) => {
      this.stderr += chunk;
    });
    this.exited = once(this.child, 'close').then(([code, signal]) => ({ code, signal }));
  }

  signal(name: NodeJS.Signals): void {
    this.child.kill(name);
  }

  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await this.exited;
  }
}
