// `npm run check:unused`: files, exports and dependencies that nothing uses.
import root from './package.json' with { type: 'json' };

const packageFiles = {
  entry: ['src/{index,standalone,driver,testing,cli}.ts', 'test/**/*.{test,types}.ts', 'test/**/write-fixture.ts'],
  project: ['{src,test}/**/*.ts'],
};

export default {
  // fluo and OpenTelemetry are optional peers on purpose, and only the console's build uses `#queue-db`.
  exclude: ['optionalPeerDependencies', 'subpaths'],
  // Tests may import any workspace, and those on the real fluo run in another project.
  ignoreIssues: { 'packages/*/test/**': ['unlisted'] },
  workspaces: {
    '.': {
      entry: [
        '**/*.test.ts',
        'examples/web-and-worker/{web,worker}.ts',
        'test/install/app/*.ts',
        'tooling/fluo-test/project/vitest.config.js',
      ],
      project: ['{examples,test,tooling}/**/*.{ts,js}'],
      // They repeat the packages' dependencies, for an install from git.
      ignoreDependencies: Object.keys(root.dependencies),
    },
    'packages/*': packageFiles,
    // The dashboard serves this one as a file.
    'packages/queue-console': { ...packageFiles, ignoreDependencies: ['idiomorph'] },
  },
};
