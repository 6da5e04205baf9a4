import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { available } from '../../tooling/servers/for-tests.js';

it.runIf(available('redis'))('the failover example ships every order while Redis dies and returns', async () => {
  const main = fileURLToPath(new URL('main.ts', import.meta.url));

  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', main]);

  expect(stdout).toMatch(/kill -9 Redis.*from bullmq to database.*Restarting Redis.*from database to bullmq/s);
  const shippedWithoutRedis = [...stdout.matchAll(/live: database +healthy .* shipped (\d+)/g)].map(([, n]) =>
    Number(n),
  );
  expect(shippedWithoutRedis.at(-1)).toBeGreaterThan(shippedWithoutRedis[0] as number);
  expect(stdout).toMatch(/\d{3} orders placed, 0 rejected, 0 lost/);
});
