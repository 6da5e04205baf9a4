import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { emptyProject } from '../outside-project.js';
import { compileErrors } from './examples.js';
import { brokenLinks } from './links.js';
import { readPage } from './page.js';

function pageOf(...lines: string[]) {
  const { project, remove } = emptyProject();
  onTestFinished(remove);
  writeFileSync(join(project, 'page.md'), lines.join('\n'));
  return readPage(join(project, 'page.md'));
}

it("compiles a page as one module, and reports errors by the page's lines", () => {
  const page = pageOf(
    '<!-- prelude',
    'declare const folder: string;',
    '-->',
    '```ts',
    "import type { sep } from 'node:path';",
    "import { join } from 'node:path';",
    'const file = join(folder);',
    '```',
    'Prose, and `code` that is not compiled.',
    '```ts',
    "import { join, sep } from 'node:path';",
    "import { join } from 'node:os';",
    'join(file, sep) satisfies number;',
    '```',
  );
  expect(compileErrors([{ ...page, path: 'page.md' }], '.', 'tooling/docs-check/tsconfig.json')).toEqual([
    expect.stringMatching(/^page\.md:12: .* has no exported member 'join'/),
    expect.stringMatching(/^page\.md:13: Type 'string' does not satisfy/),
  ]);
});

it('reports links to missing files and headings', () => {
  const page = pageOf(
    '# The `queue` 설정',
    '[good](#the-queue-설정) [good](page.md#the-queue-설정) [good](package.json) [outside](https://example.com/)',
    '',
    '[bad](#other) ![bad](missing.png)',
  );
  expect(brokenLinks(page)).toEqual([
    `${page.path}:4: the link #other leads nowhere`,
    `${page.path}:4: the link missing.png leads nowhere`,
  ]);
});
