import { cp } from 'node:fs/promises';
import { defineConfig } from 'tsup';
import { packageBuild } from '../../tooling/package-build.js';

export default defineConfig({
  ...packageBuild(['src/index.ts', 'src/cli.ts']),
  // An install from git has no package named @fluojs/queue-db. The `imports` of whichever package.json ships these
  // files, this one or the root's, say where it is.
  noExternal: ['@fluojs/queue-db'],
  esbuildOptions(options) {
    options.alias = { '@fluojs/queue-db': '#queue-db' };
    options.external = ['#queue-db'];
  },
  onSuccess: () => cp('src/dashboard/assets', 'dist/assets', { recursive: true }),
});
