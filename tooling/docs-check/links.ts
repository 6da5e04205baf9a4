import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Page, readPage } from './page.js';

const ABSOLUTE_URL = /^[a-z]+:/i;

function resolves(page: Page, target: string): boolean {
  const [file, fragment] = target.split('#');
  const path = file ? join(dirname(page.path), file) : page.path;
  if (!existsSync(path)) return false;
  return !fragment || !path.endsWith('.md') || readPage(path).anchors.includes(fragment);
}

/** A message for each relative link whose file or heading does not exist. */
export function brokenLinks(page: Page): string[] {
  return page.links
    .filter(({ target }) => !ABSOLUTE_URL.test(target) && !resolves(page, target))
    .map(({ target, line }) => `${page.path}:${line}: the link ${target} leads nowhere`);
}
