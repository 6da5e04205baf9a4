import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { available, freshDatabaseUrl, sharedRedisUrl } from '../../tooling/servers/for-tests.js';

async function expectTheWholeStory(env: Record<string, string>, driver: string) {
  const main = fileURLToPath(new URL('main.ts', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', main], { env });

  expect(stdout.match(/^Charged .*/gm)?.sort()).toEqual(['Charged order-1', 'Charged order-2']);
  expect(stdout).toContain('Charging order-2, attempt 2 of 3');
  expect(stdout).toMatch(/Dead letter: .*order-3.*Health:/s);
  expect(stdout).toContain("errorMessage: 'The card was declined'");
  expect(stdout).toMatch(new RegExp(`Health: .*driver: '${driver}'.*healthy: true`, 's'));
  expect(stdout).toContain('"status": "ready"');
}

describe('the orders example', () => {
  it('runs on embedded Postgres by default', () => expectTheWholeStory({}, 'database'));

  it.runIf(available('postgres'))('runs on DATABASE_URL', async () =>
    expectTheWholeStory({ DATABASE_URL: await freshDatabaseUrl() }, 'database'),
  );

  it.runIf(available('redis'))('runs on REDIS_URL', () =>
    expectTheWholeStory({ REDIS_URL: sharedRedisUrl() }, 'bullmq'),
  );
});
