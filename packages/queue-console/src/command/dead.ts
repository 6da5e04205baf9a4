import type { Queue, QueueDeadLetterRecord } from '@fluojs/queue/standalone';
import type { Command } from 'commander';
import { formatRelative, plural, shorten } from '../format.js';
import { wholeNumber } from './arguments.js';
import { EXIT } from './exit.js';
import { deadNameLines } from './hints.js';
import { type GlobalOptions, withQueue } from './stores.js';
import { confirm, printNote, printResult, tableLines, warnIfPartial, withProgress } from './terminal.js';

interface DeadOptions extends GlobalOptions {
  readonly queue?: string;
  readonly limit?: number;
  readonly id?: readonly string[];
  readonly yes?: boolean;
}

const changes = {
  replay: { method: 'replayDeadLetters', doing: 'Replaying', done: 'Replayed' },
  discard: { method: 'discardDeadLetters', doing: 'Discarding', done: 'Discarded' },
} as const;

function recordLines(records: readonly QueueDeadLetterRecord[]): string[] {
  const rows = records.map(({ jobId, queue, attemptsMade, failedAt, errorMessage }) => [
    jobId,
    queue,
    String(attemptsMade),
    formatRelative(new Date(failedAt)),
    shorten(errorMessage, 80),
  ]);
  return tableLines(['ID', 'QUEUE', 'ATTEMPTS', 'DIED', 'ERROR'], rows, ['ATTEMPTS']);
}

async function suggestNames(queue: Queue): Promise<void> {
  for (const line of deadNameLines((await queue.stats()).queues)) printNote(line);
}

function list(name: string, options: DeadOptions): Promise<void> {
  return withQueue(options, async (queue) => {
    const found = await queue.inspectDeadLetters(name, { limit: options.limit, queue: options.queue });
    const { records, malformedRecordCount: malformed } = found;
    printResult(options, found, () => (records.length > 0 ? recordLines(records) : [`No dead ${name} jobs.`]));
    if (malformed > 0) printNote(`warning: Left out ${plural(malformed, 'stored record')} that could not be read.`);
    if (records.length === options.limit && !options.json) printNote('These are the newest. --limit shows more.');
    if (records.length === 0 && !options.json) await suggestNames(queue);
    warnIfPartial(found);
  });
}

function change(kind: keyof typeof changes, name: string, options: DeadOptions): Promise<void> {
  const { method, doing, done } = changes[kind];
  const ids = options.id && [...new Set(options.id)];
  return withQueue(options, async (queue) => {
    if (kind === 'discard' && !options.yes) {
      const jobs = ids ? plural(ids.length, `dead ${name} job`) : `every dead ${name} job`;
      await confirm(`Delete ${jobs} in ${options.queue ?? 'any queue'} for good?`);
    }
    const count = await withProgress(doing, () => queue[method](name, { ids, queue: options.queue }));
    printResult(options, { [done.toLowerCase()]: count }, () => [`${done} ${plural(count, `dead ${name} job`)}.`]);
    if (!ids && count === 0 && !options.json) await suggestNames(queue);
    if (ids && count < ids.length) {
      printNote(`warning: ${plural(ids.length - count, 'id')} matched no dead ${name} job.`);
      process.exitCode = count === 0 ? EXIT.notFound : EXIT.incomplete;
    }
  });
}

export function addDeadCommands(program: Command): void {
  const dead = program.command('dead').description('list, replay or discard dead jobs');
  const subcommand = (
    name: string,
    description: string,
    run: (jobName: string, options: DeadOptions) => Promise<void>,
  ) =>
    dead
      .command(name)
      .description(description)
      .argument('<job-name>')
      .option('--queue <queue>', 'only in this queue')
      .action((jobName: string, _: unknown, command: Command) => run(jobName, command.optsWithGlobals()));
  const changeCommand = (kind: keyof typeof changes, description: string) =>
    subcommand(kind, description, (name, options) => change(kind, name, options)).option(
      '--id <ids...>',
      'only these jobs (default: all)',
    );

  subcommand('list', 'list dead letters, newest first', list).option(
    '--limit <count>',
    'how many',
    wholeNumber(1, 1000),
    20,
  );
  changeCommand('replay', 'run dead jobs again, with their attempts reset');
  changeCommand('discard', 'delete dead jobs for good').option('-y, --yes', 'do not ask first');
}
