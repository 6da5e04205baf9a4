// `npm run check:imports`: imports point one way. Type-only imports count too.
const queue = '^packages/queue/src';
const fluo = '^tooling/fluo-stand-in/';

/** Each folder of the queue's source, with what else of that source it may import. */
const layers = {
  'jobs/': [],
  'driver/': ['jobs/'],
  'bullmq/': ['driver/', 'jobs/'],
  'stores/': ['bullmq/', 'driver/', 'jobs/'],
  'engine/': ['stores/', 'driver/', 'jobs/'],
  'fluo/': ['engine/', 'driver/', 'jobs/'],
  'testing/': ['create-queue.ts', 'fluo/', 'engine/', 'driver/', 'jobs/'],
};

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    ...Object.entries(layers).map(([layer, below]) =>
      forbid(
        'imports-point-down',
        { path: `${queue}/${layer}` },
        { path: '^packages/', pathNot: [layer, ...below].map((path) => `${queue}/${path}`) },
      ),
    ),
    forbid(
      'database-driver-knows-only-the-contract',
      { path: '^packages/queue-db/' },
      { path: '^packages/(?!queue-db/)', pathNot: `${queue}/driver.ts` },
    ),
    forbid(
      'console-uses-public-entry-points',
      { path: '^packages/queue-console/' },
      { path: '^packages/(?!queue-console/)', pathNot: [`${queue}/(standalone|driver).ts`, 'queue-db/src/index.ts'] },
    ),
    forbid('only-the-module-imports-fluo', { path: '^packages/', pathNot: `${queue}/fluo/` }, { path: fluo }),
    forbid(
      'the-module-is-loaded-on-demand',
      { path: '^packages/', pathNot: `${queue}/(fluo/|index.ts)` },
      { path: `${queue}/fluo/`, dynamic: false },
    ),
    forbid(
      'redis-is-loaded-on-demand',
      { path: '^packages/', pathNot: `${queue}/bullmq/` },
      {
        path: [`${queue}/bullmq/`, 'node_modules/(bullmq|ioredis)/'],
        dynamic: false,
        dependencyTypesNot: ['type-only'],
      },
    ),
    forbid(
      'only-the-database-driver-imports-postgres',
      { path: '^packages/(?!queue-db/)' },
      { path: 'node_modules/(kysely|pg|@electric-sql)/' },
    ),
    // An import that resolves to nothing would slip past every rule above.
    forbid('imports-resolve', {}, { couldNotResolve: true }),
  ],
  options: {
    exclude: '/dashboard/assets/',
    doNotFollow: { path: ['node_modules', fluo] },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default', 'types'] },
  },
};
