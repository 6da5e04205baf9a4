import { fileURLToPath } from 'node:url';
import { defaultExclude, defineConfig } from 'vitest/config';
import tsconfig from './tsconfig.json' with { type: 'json' };

// Tests import the packages by their public names and get the source, so no build comes first.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [source = '']]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(source, import.meta.url)),
}));

const project = (name: string, include: string[], timeout = 60_000) => ({
  resolve: { alias },
  test: { name, include, exclude: [...defaultExclude, '**/real-fluo/**'], testTimeout: timeout, hookTimeout: timeout },
});

export default defineConfig({
  test: {
    globalSetup: './tooling/servers/global-setup.ts',
    projects: [
      project('packages', ['packages/*/test/**/*.test.ts', '{examples,tooling}/**/*.test.ts']),
      project('faults', ['test/faults/**/*.test.ts']),
      project('install', ['test/install/*.test.ts'], 600_000),
    ],
  },
});
