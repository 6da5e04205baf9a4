import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { createDashboard, toNodeListener } from '@fluojs/queue-console';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { available } from '../../../tooling/servers/for-tests.js';
import { countsOf, startMailQueue, stores } from './support.js';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

if (!executablePath) {
  const advice = 'chromium is not installed. Install it with "apt-get install chromium".';
  if (process.env.CI === 'true') throw new Error(`With CI=true no test may be skipped. ${advice}`);
  process.stderr.write(`Skipped the browser tests: ${advice}\n`);
}

describe.runIf(executablePath)('the dashboard in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  /** Opens the overview under a base path. A script error or a breach of the content policy fails the test. */
  async function open(queue, pageOptions = {}) {
    const server = createServer(
      toNodeListener(createDashboard(queue, { basePath: '/admin/queues', authorize: () => true })),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const page = await browser.newPage(pageOptions);
    const errors: string[] = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      server.close();
      expect(errors).toEqual([]);
    });
    await page.goto(`http://127.0.0.1:${server.address().port}/admin/queues`);
    const click = (role, name) => page.getByRole(role, { name }).first().click();
    return { page, click, see: (text) => page.getByText(text).first().waitFor() };
  }

  for (const [store, label] of [
    ['redis', 'Redis'],
    ['postgres', 'Postgres'],
  ] as const) {
    it.runIf(available(store))(`replays a dead letter and sees it complete, on ${label}`, async () => {
      const { queue, kill, repair } = await startMailQueue(stores[store]().options);
      const [id] = await kill({ error: 'The mail server refused' });
      const { page, click, see } = await open(queue);
      await see(`Running on ${label}`);
      await click('link', 'Dead letters');
      await click('link', 'send');
      await click('link', id.slice(-12));
      await see('NonRetryableError: The mail server refused');

      repair();
      await click('button', 'Replay');
      await see('Replayed 1 job.');
      await page.getByRole('heading', { name: 'send Completed' }).waitFor();
      expect(await countsOf(queue, 'mail')).toMatchObject({ completed: 1, dead: 0 });
    });
  }

  it.runIf(available('redis'))('keeps markup as text, and discards one group on a phone', async () => {
    const { queue, kill } = await startMailQueue(stores.redis().options);
    const markup = `"><b>${'x'.repeat(90)}</b>`;
    await queue.port.enqueue(markup, markup, { markup });
    await kill({ error: markup }, { error: markup }, { error: 'Another' });
    const { page, click, see } = await open(queue, { viewport: { width: 360, height: 740 } });
    const expectPlainPage = async (text) => {
      await see(text);
      expect(await page.locator('b').count()).toBe(0);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    };
    await expectPlainPage(markup);
    await click('link', /^"><b>/);
    await expectPlainPage('{"markup"');
    await click('link', 'Dead letters');
    await click('link', 'send');
    await expectPlainPage(markup);

    await click('button', 'Discard 2');
    await click('button', /^Discard$/);
    await see('Discarded 2 jobs.');
    expect((await queue.inspectDeadLetters('send')).records).toMatchObject([{ errorMessage: 'Another' }]);
  });

  it.runIf(available('redis'))('keeps focus through a live update, and pauses, pages, cancels and finds', async () => {
    const { queue } = await startMailQueue(stores.redis().options);
    await queue.port.enqueue('video', 'encode', {});
    const { page, click, see } = await open(queue);
    await page.getByRole('button', { name: 'Pause video' }).focus();
    await queue.port.enqueue('audio', 'encode', {});
    const ids = await queue.port.enqueueMany(
      'video',
      'encode',
      Array.from({ length: 50 }, () => ({})),
    );
    await page.getByRole('link', { name: '51 waiting in video' }).waitFor();
    await page.keyboard.press('Enter');
    await see('Paused.');
    expect((await queue.stats()).queues.filter(({ paused }) => paused)).toMatchObject([{ queue: 'video' }]);

    await click('link', '51 waiting in video');
    await click('link', 'Next page');
    await click('button', `Cancel job ${ids.at(-1)}`);
    await click('button', 'Cancel the job');
    await see('No more waiting jobs');
    expect(await queue.getJob('video', ids.at(-1))).toBeUndefined();

    await page.getByRole('searchbox', { name: 'Job id' }).fill(ids[0]);
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'encode Waiting' }).waitFor();
    await see(ids[0]);
  });
});
