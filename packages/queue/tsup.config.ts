import { defineConfig } from 'tsup';
import { packageBuild } from '../../tooling/package-build.js';

export default defineConfig(packageBuild(['src/index.ts', 'src/standalone.ts', 'src/driver.ts', 'src/testing.ts']));
