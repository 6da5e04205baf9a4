import { cp } from 'node:fs/promises';
import { defineConfig } from 'tsup';
import { packageBuild } from '../../tooling/package-build.js';

export default defineConfig({
  ...packageBuild(['src/index.ts', 'src/cli.ts']),
  onSuccess: () => cp('src/dashboard/assets', 'dist/assets', { recursive: true }),
});
