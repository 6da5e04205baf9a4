import { defineConfig } from 'tsup';

// The harness is compiled ahead of time, since a loader would add its own time and memory to every measurement.
export default defineConfig({
  entry: {
    compare: 'src/compare/main.ts',
    'compare-trial': 'src/compare/trial.ts',
    tune: 'src/compare/tune.ts',
    wide: 'src/wide/main.ts',
    'wide-trial': 'src/wide/trial.ts',
    'wide-worker': 'src/wide/worker.ts',
    soak: 'src/soak/main.ts',
  },
  format: 'esm',
  target: 'node22',
  splitting: true,
  clean: true,
  silent: true,
  removeNodeProtocol: false,
  // Without the root's `paths`, our packages resolve to what a user installs: their `dist`.
  tsconfig: '../tsconfig.build.json',
  external: [/^@fluojs\//],
});
