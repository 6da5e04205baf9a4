import type { TestProject } from 'vitest/node';
import { describeMissing, findBinary } from './binaries.js';
import { startPostgres } from './postgres.js';
import { startRedis } from './redis.js';

declare module 'vitest' {
  interface ProvidedContext {
    sharedServers: { postgres?: string; redis?: string };
  }
}

// No test crashes the shared servers, so they need no durability.
const settings = { fsync: 'off', synchronous_commit: 'off', full_page_writes: 'off', max_connections: 500 };

/** Starts the Postgres and Redis that tests share. A missing program is reported, and is an error when `CI=true`. */
export default async function startSharedServers(project: TestProject): Promise<() => Promise<void>> {
  const missing = (['postgres', 'redis', 'pgbouncer'] as const).filter((binary) => !findBinary(binary));
  if (missing.length > 0 && process.env.CI === 'true') {
    throw new Error(`With CI=true no test may be skipped.\n${missing.map(describeMissing).join('\n')}`);
  }

  const [postgres, redis] = await Promise.all([
    missing.includes('postgres') ? undefined : startPostgres({ settings }),
    missing.includes('redis') ? undefined : startRedis({ args: ['--save', ''] }),
  ]);
  project.provide('sharedServers', { postgres: postgres?.url, redis: redis?.url });

  return async () => {
    await Promise.all([postgres?.stop(), redis?.stop()]);
    for (const binary of missing) console.warn(`Skipped the tests that need ${binary}: ${describeMissing(binary)}`);
  };
}
