import type { QueueStats } from '@fluojs/queue/driver';
import type { QueueScheduleInfo } from '@fluojs/queue/standalone';
import type { Command } from 'commander';
import { describeCron, formatCount, formatDuration, formatRelative, JOB_STATES, STORE_LABELS } from '../format.js';
import { readStoreCondition, type StoreCondition } from '../store-condition.js';
import { EXIT } from './exit.js';
import { deadNameLines } from './hints.js';
import { type GlobalOptions, withQueue } from './stores.js';
import { printResult, tableLines, warnIfPartial } from './terminal.js';

function conditionLines({ summary, stores }: StoreCondition): string[] {
  const troubled = stores.filter(({ status }) => status !== 'pass');
  return [summary, ...troubled.map(({ driver, message }) => `  ${STORE_LABELS[driver]}: ${message}`)];
}

function queueLines(queues: readonly QueueStats[]): string[] {
  if (queues.length === 0) return ['No queues yet. If you expected some, check --prefix and --schema.'];
  const figures = [...JOB_STATES.map((state) => state.toUpperCase()), 'OLDEST WAIT'];
  const rows = queues.map(({ queue, paused, counts, oldestWaitMs }) => [
    paused ? `${queue} (paused)` : queue,
    ...JOB_STATES.map((state) => formatCount(counts[state])),
    oldestWaitMs > 0 ? formatDuration(oldestWaitMs) : '-',
  ]);
  const deadNames = deadNameLines(queues);
  return [...tableLines(['QUEUE', ...figures], rows, figures), ...(deadNames.length > 0 ? ['', ...deadNames] : [])];
}

function scheduleLines(schedules: readonly QueueScheduleInfo[]): string[] {
  const rows = schedules.map((schedule) => [
    schedule.jobName,
    schedule.queue,
    describeCron(schedule),
    schedule.lastRunAt ? formatRelative(schedule.lastRunAt) : '-',
    schedule.nextRunAt ? formatRelative(schedule.nextRunAt) : 'no process runs it',
  ]);
  return rows.length > 0 ? ['', ...tableLines(['SCHEDULE', 'QUEUE', 'CRON', 'LAST RUN', 'NEXT RUN'], rows)] : [];
}

export function addStatusCommand(program: Command): void {
  program
    .command('status')
    .description('show the live store, the counts of every queue, and the schedules')
    .action(() => {
      const options = program.opts<GlobalOptions>();
      return withQueue(options, async (queue) => {
        const stats = await queue.stats();
        const condition = await readStoreCondition(queue, stats.partial);
        // Schedules live in one store, which may be the one that is down.
        const schedules = await queue.listSchedules().catch((error: unknown) => {
          if (stats.partial) return [];
          throw error;
        });
        printResult(options, { ...condition, ...stats, schedules }, () => [
          ...conditionLines(condition),
          '',
          ...queueLines(stats.queues),
          ...scheduleLines(schedules),
        ]);
        warnIfPartial(stats);
        if (condition.level === 'down') process.exitCode = EXIT.failed;
      });
    });
}
