import { createRedisDriver, messageOf } from '@fluojs/queue/driver';
import type { Command } from 'commander';
import { formatCount, plural } from '../format.js';
import { type MoveReport, moveJobs } from '../move/move-jobs.js';
import type { MoveStores } from '../move/queue-move.js';
import { wholeNumber } from './arguments.js';
import { CommandError, EXIT, usageError } from './exit.js';
import { catchInterruption } from './interruption.js';
import { databaseStore, driverContext, type GlobalOptions, redisUrl } from './stores.js';
import { printIncomplete, printResult, tableLines, withProgress } from './terminal.js';

interface MoveOptions extends GlobalOptions {
  readonly waitMs: number;
  readonly takeActive?: boolean;
}

function reportLines(reports: readonly MoveReport[]): string[] {
  if (reports.length === 0) {
    return ["Redis lists no queue under this prefix. Name any that fluo's own queue or plain BullMQ made."];
  }
  const figures = ['WAITING', 'ACTIVE', 'DELAYED', 'DEAD'];
  const rows = reports.map(({ queue, moved }) => [
    queue,
    ...[moved.waiting, moved.active, moved.delayed, moved.dead].map(formatCount),
  ]);
  return ['Moved to Postgres:', ...tableLines(['QUEUE', ...figures], rows, figures)];
}

/** A failure after the first job has moved is work done in part, and says how far it got. */
async function carry(
  stores: MoveStores,
  queues: readonly string[],
  { waitMs, takeActive = false }: MoveOptions,
  report: (progress: string) => void,
): Promise<MoveReport[]> {
  let movedSoFar = 0;
  const onProgress = (moved: number, expected: number): void => {
    movedSoFar = moved;
    report(`${formatCount(moved)} of ${formatCount(expected)}`);
  };
  try {
    return await moveJobs(stores, { queues, waitMs, takeActive, signal: catchInterruption(), onProgress });
  } catch (error) {
    if (movedSoFar === 0) throw error;
    const stopped = `Stopped after ${plural(movedSoFar, 'job')}; a repeat carries on from there.`;
    throw new CommandError(EXIT.incomplete, `${stopped} ${messageOf(error)}`);
  }
}

async function move(queues: readonly string[], options: MoveOptions): Promise<void> {
  const [connection, store] = [redisUrl(options), await databaseStore(options)];
  if (!connection || !store) throw usageError('move needs both ends: --redis, and --database or --data-dir.');
  const redis = await createRedisDriver({ connection, prefix: options.prefix }, driverContext);
  const database = store.createDriver(driverContext);
  const reports = await withProgress('Moving', async (report) => {
    await redis.open();
    await database.open();
    return carry({ redis, database }, queues, options, report);
  }).finally(() => Promise.all([redis.close(), database.close()]));

  printResult(options, { queues: reports }, () => reportLines(reports));
  for (const { queue, left } of reports.filter((each) => each.left.length > 0)) {
    const remedy = left.includes('active')
      ? 'Let them finish, or pass --take-active,'
      : 'Stop what still writes to Redis';
    printIncomplete(`Redis still has ${left.join(' and ')} jobs of ${queue}. ${remedy} and run this again.`);
  }
}

export function addMoveCommand(program: Command): void {
  program
    .command('move')
    .description('carry unfinished and dead jobs from Redis to Postgres; safe to interrupt and repeat')
    .argument('[queues...]', 'default: every queue that Redis lists')
    .option('--wait-ms <ms>', 'how long to wait for jobs that are running', wholeNumber(0, 2 ** 31 - 1), 40_000)
    .option('--take-active', 'after that wait, move running jobs too; they will run again')
    .action((queues: string[], _: unknown, command: Command) => move(queues, command.optsWithGlobals()));
}
