import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

/** Runs a command in `cwd`, showing its output, and says whether it succeeded. */
export function succeeds(cwd: string, command: string, ...args: string[]): boolean {
  return spawnSync(command, args, { cwd, stdio: 'inherit' }).status === 0;
}

/** Like {@link succeeds}, but a failure throws. */
export function run(cwd: string, command: string, ...args: string[]): void {
  if (!succeeds(cwd, command, ...args)) throw new Error(`"${command} ${args.join(' ')}" failed. Its output is above.`);
}

/** An empty npm project outside the checkout, and the function that removes it. */
export function emptyProject(): { project: string; remove(): void } {
  const project = mkdtempSync(join(tmpdir(), 'fluo-queue-project-'));
  writeFileSync(join(project, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
  return { project, remove: () => rmSync(project, { recursive: true }) };
}

function tarballsIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => name.endsWith('.tgz'));
  if (names.length === 0) throw new Error(`${folder} holds no packed packages (*.tgz).`);
  return names.map((name) => resolve(folder, name));
}

/** Packs the workspaces at or under `path`, as last built, into a new folder in `project`, and gives the tarballs. */
export function pack(path: string, project: string): string[] {
  const folder = mkdtempSync(join(project, 'tarballs-'));
  run('.', 'npm', 'pack', '--silent', '--workspace', path, '--pack-destination', folder);
  return tarballsIn(folder);
}

/** The tarballs of the real fluo, if `FLUO_PACKAGES` names a folder of them. */
export function realFluoTarballs(): string[] | undefined {
  return process.env.FLUO_PACKAGES ? tarballsIn(process.env.FLUO_PACKAGES) : undefined;
}
