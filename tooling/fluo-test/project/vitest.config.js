export default {
  test: {
    include: [
      'packages/queue/test/fluo/**/*.test.ts',
      'packages/*/test/real-fluo/**/*.test.ts',
      'examples/**/*.test.ts',
    ],
    globalSetup: './tooling/servers/global-setup.ts',
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
};
