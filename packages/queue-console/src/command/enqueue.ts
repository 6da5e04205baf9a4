import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import { messageOf } from '@fluojs/queue/driver';
import { EnqueueError } from '@fluojs/queue/standalone';
import { type Command, InvalidArgumentError } from 'commander';
import { formatCount, plural } from '../format.js';
import { wholeNumber } from './arguments.js';
import { CommandError, EXIT, usageError } from './exit.js';
import { catchInterruption } from './interruption.js';
import { type JobEntry, parseJobFile } from './job-file.js';
import { type GlobalOptions, withQueue } from './stores.js';
import { printResult, withProgress } from './terminal.js';

interface EnqueueCommandOptions extends GlobalOptions {
  readonly data?: string;
  readonly encoding?: string;
  readonly delayMs?: number;
  readonly priority?: number;
  readonly attempts?: number;
}

const JOBS_PER_STEP = 5000;

function encodingName(label: string): string {
  const name = normalizeEncoding(label);
  if (!name || name === 'replacement')
    throw new InvalidArgumentError('It must be an encoding such as windows-1252 or shift_jis.');
  return name;
}

async function readEntries(file: string | undefined, { data, encoding }: EnqueueCommandOptions): Promise<JobEntry[]> {
  if (data !== undefined) {
    if (file) throw usageError('Give a file or --data, not both.');
    return parseJobFile(Buffer.from(data), '--data', 'utf-8');
  }
  if (file && file !== '-') {
    const bytes = await readFile(file).catch((error: unknown) => {
      throw usageError(`Cannot read ${file}: ${messageOf(error)}`);
    });
    return parseJobFile(bytes, file, encoding);
  }
  if (!file && process.stdin.isTTY) throw usageError('Give the jobs in a file, with --data or on standard input.');
  return parseJobFile(await buffer(process.stdin), 'standard input', encoding);
}

/** Says where in the file the work stopped, so that the rest can be sent without repeating what came before. */
function stoppedMidway(entries: readonly JobEntry[], stored: number, unsure: number, cause: unknown): CommandError {
  const done = `Stored the first ${formatCount(stored)} of ${plural(entries.length, 'job')}`;
  const doubt = unsure > 0 ? `, and ${formatCount(unsure)} from there on may have been stored too` : '';
  return new CommandError(
    stored + unsure > 0 ? EXIT.incomplete : EXIT.failed,
    `${done}. The next is on line ${entries[stored]?.line}${doubt}. ${messageOf(cause)}`,
  );
}

function storeGaveOut({ jobs, cause }: EnqueueError, entries: readonly JobEntry[], storedBefore: number): CommandError {
  const stored = jobs.findIndex(({ outcome }) => outcome !== 'stored');
  const unsure = jobs.slice(stored).findLastIndex(({ outcome }) => outcome !== 'not-stored') + 1;
  return stoppedMidway(entries, storedBefore + stored, unsure, cause);
}

async function enqueue(
  queueName: string,
  name: string,
  file: string | undefined,
  options: EnqueueCommandOptions,
): Promise<void> {
  const entries = await withProgress('Reading', () => readEntries(file, options));
  if (entries.length === 0) throw usageError('The input holds no jobs.');
  const { delayMs, priority, attempts } = options;
  const ids: string[] = [];
  await withQueue(options, async (queue) => {
    await queue.start();
    const interrupted = catchInterruption();
    await withProgress('Enqueueing', async (report) => {
      while (ids.length < entries.length) {
        if (interrupted.aborted) throw stoppedMidway(entries, ids.length, 0, interrupted.reason);
        report(`${formatCount(ids.length)} of ${formatCount(entries.length)}`);
        const payloads = entries.slice(ids.length, ids.length + JOBS_PER_STEP).map(({ payload }) => payload);
        try {
          ids.push(...(await queue.port.enqueueMany(queueName, name, payloads, { delayMs, priority, attempts })));
        } catch (error) {
          throw error instanceof EnqueueError ? storeGaveOut(error, entries, ids.length) : error;
        }
      }
    });
  });
  const summary = `Enqueued ${plural(ids.length, `${name} job`)} in ${queueName}`;
  printResult(options, { ids }, () => [ids.length === 1 ? `${summary}: ${ids[0]}` : `${summary}.`]);
}

export function addEnqueueCommand(program: Command): void {
  program
    .command('enqueue')
    .description('enqueue one job for each object of a JSON or JSON Lines file')
    .argument('<queue>')
    .argument('<job-name>')
    .argument('[file]', 'default: standard input')
    .option('--data <json>', 'the input itself, in place of a file')
    .option('--encoding <name>', 'for a file that is not UTF-8, such as utf-16le', encodingName)
    .option('--delay-ms <ms>', 'run no sooner than this from now', wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .option('--priority <number>', 'lower runs first (default: 0)', wholeNumber(-100, 100))
    .option('--attempts <count>', 'runs before a job is dead (default: 3)', wholeNumber(1, 2 ** 31 - 1))
    .action((queue: string, name: string, file: string | undefined, _: unknown, command: Command) =>
      enqueue(queue, name, file, command.optsWithGlobals()),
    );
}
