// `npm run test:fluo`: installs the packed packages beside the real fluo in a temporary project, and type-checks and
// tests them there. fluo comes from the registry, or from the tarballs in the folder that FLUO_PACKAGES names.
// Arguments go to vitest.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import workspace from '../../package.json' with { type: 'json' };

const OUR_PACKAGES = ['packages/queue', 'packages/queue-db', 'packages/queue-console'];

const FLUO_FROM_REGISTRY = [
  '@fluojs/core@^1.1.0',
  '@fluojs/email@^2.0.0',
  '@fluojs/notifications@^1.0.3',
  '@fluojs/platform-nodejs@^1.0.6',
  '@fluojs/redis@^1.1.0',
  '@fluojs/runtime@^2.0.1',
  '@fluojs/terminus@^1.1.0',
  '@fluojs/testing@^2.0.0',
];

const TOOLS = [
  ...(['@types/node', '@types/pg', 'ioredis', 'tsx', 'typescript', 'vite'] as const).map(
    (name) => `${name}@${workspace.devDependencies[name]}`,
  ),
  // The major version that @fluojs/testing asks for.
  'vitest@^3',
];

function succeeds(cwd: string, command: string, ...args: string[]): boolean {
  return spawnSync(command, args, { cwd, stdio: 'inherit' }).status === 0;
}

function npm(cwd: string, ...args: string[]): void {
  if (!succeeds(cwd, 'npm', ...args)) throw new Error(`"npm ${args[0]}" failed. Its output is above.`);
}

function tarballsIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => name.endsWith('.tgz'));
  if (names.length === 0) throw new Error(`${folder} holds no packed packages (*.tgz).`);
  return names.map((name) => resolve(folder, name));
}

function install(project: string): void {
  const fluo = process.env.FLUO_PACKAGES ? tarballsIn(process.env.FLUO_PACKAGES) : FLUO_FROM_REGISTRY;
  npm('.', 'run', 'build');
  npm('.', 'pack', '--silent', '--pack-destination', project, ...OUR_PACKAGES.map((path) => `--workspace=${path}`));
  writeFileSync(join(project, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  npm(project, 'install', '--no-audit', '--no-fund', ...tarballsIn(project), ...fluo, ...TOOLS);
}

const project = mkdtempSync(join(tmpdir(), 'fluo-queue-real-fluo-'));
// Ctrl-C ends the running command; this process stays to remove the project.
process.on('SIGINT', () => {});
try {
  install(project);
  for (const path of [...OUR_PACKAGES.map((path) => `${path}/test`), 'examples', 'tooling/servers']) {
    cpSync(path, join(project, path), { recursive: true });
  }
  cpSync('tooling/fluo-test/project', project, { recursive: true });

  const typesFit = succeeds(project, 'npx', 'tsc');
  const testsPass = succeeds(project, 'npx', 'vitest', 'run', ...process.argv.slice(2));
  console.log(`On real fluo: type check ${typesFit ? 'passed' : 'FAILED'}, tests ${testsPass ? 'passed' : 'FAILED'}.`);
  process.exitCode = typesFit && testsPass ? 0 : 1;
} finally {
  rmSync(project, { recursive: true });
}
