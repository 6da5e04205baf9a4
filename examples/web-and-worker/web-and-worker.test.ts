import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { available, freshDatabaseUrl, sharedRedisUrl } from '../../tooling/servers/for-tests.js';

async function launch(file: string, env: Record<string, string>, readyLine: RegExp) {
  const path = fileURLToPath(new URL(file, import.meta.url));
  const child = spawn(process.execPath, ['--import', 'tsx', path], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  const announced = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => line.match(readyLine)?.forEach(resolve));
    exited.then(() => reject(new Error(`${file} exited before it was ready`)));
  });
  return { announced, terminate: () => child.kill('SIGTERM') && exited };
}

async function expectAReportAcrossProcesses(env: Record<string, string>) {
  const web = await launch('web.ts', { ...env, PORT: '0' }, /http:\S+/);
  const reports = async (method: string, query: string) =>
    (await fetch(`${web.announced}/reports?${query}`, { method })).json() as Promise<Record<string, unknown>>;

  const { id } = await reports('POST', 'customer=acme');
  expect(await reports('POST', 'customer=acme')).toEqual({ id });
  expect(await reports('GET', `id=${id}`)).toMatchObject({ state: 'waiting' });
  expect(await reports('GET', 'id=unknown')).toEqual({ error: 'Not found' });

  const worker = await launch('worker.ts', env, /Waiting for jobs/);
  await expect
    .poll(() => reports('GET', `id=${id}`), { timeout: 20_000 })
    .toMatchObject({ state: 'completed', result: expect.stringContaining('Report for acme as of 2') });

  expect(await worker.terminate()).toEqual([0, null]);
  expect(await web.terminate()).toEqual([0, null]);
}

describe('the web and worker example', () => {
  it.runIf(available('postgres'))('runs on Postgres', async () =>
    expectAReportAcrossProcesses({ DATABASE_URL: await freshDatabaseUrl() }),
  );

  it.runIf(available('redis'))('runs on Redis', () => expectAReportAcrossProcesses({ REDIS_URL: sharedRedisUrl() }));
});
