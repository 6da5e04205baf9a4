import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { markdownTable } from 'markdown-table';

/** The `bench` folder, seen from the compiled harness in `bench/dist`. */
export const BENCH_FOLDER = join(import.meta.dirname, '..');

export const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const verdict = (isMet: boolean): string => (isMet ? 'met' : '**missed**');

export const printTable = (rows: string[][]): void => console.log(`\n${markdownTable(rows)}\n`);

export async function saveResult(name: string, content: string): Promise<void> {
  const path = join(BENCH_FOLDER, 'results', name);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
  console.log(`Wrote ${relative('.', path)}`);
}

/** Prints a report, and saves it as Markdown and its data as JSON. `machine` goes into both. */
export async function saveReport(
  name: string,
  report: { machine: Readonly<Record<string, string>>; sections: string[]; data: object },
): Promise<void> {
  const { machine, sections, data } = report;
  const setting = Object.entries(machine).map((entry) => entry.join(' '));
  const markdown = `${[...sections, `Measured on: ${setting.join('; ')}.`].join('\n\n')}\n`;
  console.log(`\n${markdown}`);
  await saveResult(`${name}.md`, markdown);
  await saveResult(`${name}.json`, `${JSON.stringify({ machine, ...data }, null, 2)}\n`);
}

/** Logs a measurement that failed and makes the run fail, without ending it. */
export function reportFailure(what: string, error: unknown): void {
  console.error(`${what} failed: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
