import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import Slugger from 'github-slugger';
import MarkdownIt from 'markdown-it';

/** What the checks need from a Markdown file. Lines count from 1. */
export interface Page {
  readonly path: string;
  /** The page's `ts` blocks and `<!-- prelude ... -->` comments, each on its own lines, and all else blank. */
  readonly code: string;
  readonly links: readonly { readonly target: string; readonly line: number }[];
  /** The fragments that GitHub gives the headings. */
  readonly anchors: readonly string[];
}

const markdown = new MarkdownIt({ html: true });

export function readPage(path: string): Page {
  const tokens = markdown.parse(readFileSync(path, 'utf8'), {});
  const slugger = new Slugger();
  const codeLines: string[] = [];
  const links: Page['links'][number][] = [];
  const anchors: string[] = [];
  let linesBefore = 0;

  function addCode(text: string, offset: number): void {
    for (const [index, line] of text.split('\n').entries()) codeLines[linesBefore + offset + index] = line;
  }

  for (const [index, { type, info, content, map, children }] of tokens.entries()) {
    linesBefore = map?.[0] ?? linesBefore;
    if (type === 'fence' && /^(ts|typescript)\b/.test(info)) addCode(content, 1);
    if (type === 'html_block') addCode(/<!--\s*prelude\b(.*?)-->/s.exec(content)?.[1] ?? '', 0);
    if (tokens[index - 1]?.type === 'heading_open') {
      anchors.push(slugger.slug(children?.map((child) => child.content).join('') ?? ''));
    }
    for (const child of children ?? []) {
      const target = child.attrGet('href') ?? child.attrGet('src');
      if (target) links.push({ target: decodeURIComponent(String(target)), line: linesBefore + 1 });
    }
  }
  return { path, code: codeLines.join('\n'), links, anchors };
}

/** The path of every Markdown file in the checkout that git does not ignore. */
export function allPages(): string[] {
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '*.md'];
  return execFileSync('git', listing, { encoding: 'utf8' }).split('\0').filter(existsSync);
}
