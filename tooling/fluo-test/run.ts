// `npm run test:fluo`: installs the packed packages beside the real fluo in a temporary project, and type-checks and
// tests them there, the manual's examples included. fluo comes from the registry, or from the tarballs in the folder
// that FLUO_PACKAGES names. Arguments go to vitest.
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import workspace from '../../package.json' with { type: 'json' };
import { compileErrors } from '../docs-check/examples.js';
import { allPages, readPage } from '../docs-check/page.js';
import { emptyProject, pack, realFluoTarballs, run, succeeds } from '../outside-project.js';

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
  ...(['@opentelemetry/api', '@types/node', '@types/pg', 'tsx', 'typescript', 'vite', 'zod'] as const).map(
    (name) => `${name}@${workspace.devDependencies[name]}`,
  ),
  // The major versions that @fluojs/redis and @fluojs/testing ask for.
  'ioredis@^5',
  'vitest@^3',
];

const fluo = realFluoTarballs() ?? FLUO_FROM_REGISTRY;
const { project, remove } = emptyProject();
process.once('exit', remove);
// Ctrl-C ends the running command; this process stays to remove the project.
process.on('SIGINT', () => {});
run(project, 'npm', 'install', ...pack('packages', project), ...fluo, ...TOOLS);

const tests = readdirSync('packages').map((name) => `packages/${name}/test`);
for (const path of [...tests, 'examples', 'test/support', 'tooling/servers']) {
  cpSync(path, join(project, path), { recursive: true });
}
cpSync('tooling/fluo-test/project', project, { recursive: true });

const manualErrors = compileErrors(allPages().map(readPage), project, join(project, 'tsconfig.manual.json'));
for (const error of manualErrors) console.error(error);
const typesFit = succeeds(project, 'npx', 'tsc') && manualErrors.length === 0;
const testsPass = succeeds(project, 'npx', 'vitest', 'run', ...process.argv.slice(2));
console.log(`On real fluo: type check ${typesFit ? 'passed' : 'FAILED'}, tests ${testsPass ? 'passed' : 'FAILED'}.`);
process.exitCode = typesFit && testsPass ? 0 : 1;
