import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

const PAGE = new URL('../../docs/guarantees.md', import.meta.url);

it('every test that the guarantees cite exists', () => {
  const page = readFileSync(PAGE, 'utf8');
  const paths = new Map([...page.matchAll(/^\[(\S+)\]: (\S+)$/gm)].map(([, name, path]) => [name, path]));
  const citations = [...page.matchAll(/\[(\S+)\] “(.+?)”/g)];

  const stale = citations.filter(([, name, title]) =>
    // An ellipsis stands for the part of a title that varies.
    title.split(' … ').some((part) => !readFileSync(new URL(paths.get(name), PAGE), 'utf8').includes(part)),
  );

  expect(citations.length).toBeGreaterThan(0);
  expect(stale.map(([citation]) => citation)).toEqual([]);
});
