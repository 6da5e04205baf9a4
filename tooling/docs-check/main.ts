// `npm run check:docs [-- PAGE...]`: compiles the examples in the manual, and follows its relative links.
import { parseArgs } from 'node:util';
import { compileErrors } from './examples.js';
import { brokenLinks } from './links.js';
import { allPages, readPage } from './page.js';

const { positionals } = parseArgs({ allowPositionals: true });
const pages = (positionals.length > 0 ? positionals : allPages()).map(readPage);
const problems = [...compileErrors(pages, '.', 'tooling/docs-check/tsconfig.json'), ...pages.flatMap(brokenLinks)];

for (const problem of problems) console.error(problem);
console.log(`Checked ${pages.length} pages: ${problems.length} problems.`);
process.exitCode = problems.length > 0 ? 1 : 0;
