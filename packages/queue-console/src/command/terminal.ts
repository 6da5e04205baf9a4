import { createInterface } from 'node:readline/promises';
import Table from 'cli-table3';
import { escaped, formatDuration } from '../format.js';
import { CommandError, EXIT, usageError } from './exit.js';

// Control characters can drive a terminal, and the others reorder or break the text around them.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** The escapes are JSON's, so that JSON stays valid and means the same. */
const printable = (text: string): string => text.replace(UNPRINTABLE, escaped);

/** Lays rows out under their headings. `right` lists the headings of the columns that hold figures. */
export function tableLines(head: string[], rows: readonly string[][], right: readonly string[] = []): string[] {
  const edges = ['top', 'bottom', 'mid'].flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`]);
  const table = new Table({
    head,
    chars: Object.fromEntries([...edges, 'left', 'left-mid', 'right', 'right-mid', 'middle'].map((edge) => [edge, ''])),
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 2 },
    colAligns: head.map((heading) => (right.includes(heading) ? 'right' : 'left')),
  });
  table.push(...rows.map((row) => row.map(printable)));
  return table
    .toString()
    .split('\n')
    .map((line) => line.trimEnd());
}

/** Prints a command's result, as JSON or as lines for a person. Nothing else goes to standard output. */
export function printResult(
  options: { readonly json?: boolean },
  data: unknown,
  describe: () => readonly string[],
): void {
  const lines = options.json ? JSON.stringify(data, undefined, 2).split('\n') : describe();
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

/** Prints one line on standard error. */
export function printNote(message: string): void {
  process.stderr.write(`${process.stderr.isTTY ? '\r\x1b[K' : ''}${printable(message)}\n`);
}

/** Says that the work was done only in part, and makes the exit code say so too. */
export function printIncomplete(message: string): void {
  printNote(`warning: ${message}`);
  process.exitCode = EXIT.incomplete;
}

export function warnIfPartial({ partial }: { readonly partial?: boolean }): void {
  if (partial) printIncomplete('One store did not answer, so its jobs are missing from this result.');
}

/** Shows that long work goes on: one line that is rewritten on a terminal, and a line now and then in a log. */
export async function withProgress<Result>(
  activity: string,
  work: (report: (progress: string) => void) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  const startedAt = Date.now();
  let progress = '';
  const show = () => {
    const line = printable(`${activity}… ${progress}(${formatDuration(Date.now() - startedAt)})`);
    stderr.write(stderr.isTTY ? `\r\x1b[K${line.slice(0, stderr.columns - 1)}` : `${line}\n`);
  };
  const timer = setInterval(show, stderr.isTTY ? 250 : 10_000);
  try {
    return await work((text) => {
      progress = `${text} `;
    });
  } finally {
    clearInterval(timer);
    if (stderr.isTTY) stderr.write('\r\x1b[K');
  }
}

/** @throws CommandError unless a person at a terminal answers yes. */
export async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw usageError(`${question} There is no terminal to ask on, so pass --yes to confirm.`);
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject.
  const answer = await prompt.question(`${printable(question)} [y/N] `).catch(() => '');
  prompt.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new CommandError(EXIT.failed, 'Not confirmed, so nothing changed.');
}
