import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';

it('the demo serves a busy dashboard until it is interrupted', async () => {
  const demo = spawn(process.execPath, ['--import', 'tsx', fileURLToPath(new URL('main.ts', import.meta.url))]);
  onTestFinished(() => void demo.kill('SIGKILL'));
  let link = '';
  for await (const [chunk] of on(demo.stdout, 'data')) {
    link = /http:\S+/.exec(String(chunk))?.[0] ?? '';
    if (link) break;
  }
  const headers = { authorization: `Bearer ${new URL(link).searchParams.get('token')}` };
  const readMetrics = async () => (await fetch(new URL('/metrics', link), { headers })).text();
  await expect.poll(readMetrics, { timeout: 30_000 }).toMatch(/queue="webhooks",state="completed"} [1-9]/);

  demo.kill('SIGINT');
  expect(await once(demo, 'exit')).toEqual([0, null]);
});
