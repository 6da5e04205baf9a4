import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { Hono } from 'hono';
import { etag } from 'hono/etag';
import { getMimeType } from 'hono/utils/mime';

// The build copies the `assets` folder next to the built modules.
const own = (name: string) => [name, new URL(`assets/${name}`, import.meta.url)] as const;

const files = new Map<string, URL | string>([
  ...['theme.css', 'layout.css', 'live.js', 'icon.svg'].map(own),
  ['idiomorph.js', createRequire(import.meta.url).resolve('idiomorph/dist/idiomorph.esm.js')],
]);

/** The styles and scripts. Pages hold none inline, so they work under `default-src 'self'`. */
export const assetRoutes = new Hono().get('/:name', etag(), async (c) => {
  const name = c.req.param('name');
  const file = files.get(name);
  if (!file) return c.notFound();
  return c.body(await readFile(file, 'utf8'), {
    headers: { 'content-type': getMimeType(name) ?? 'text/plain', 'cache-control': 'private, no-cache' },
  });
});
