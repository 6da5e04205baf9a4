import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CreateQueueOptions,
  createQueue,
  type JobContext,
  QueueJob,
  QueueWorker,
  type QueueWorkerOptions,
} from '@fluojs/queue/standalone';
import { embeddedDriver, type PostgresDriverOptions, postgresDriver } from '@fluojs/queue-db';
import { openJournal } from '../../support/journal.js';

/** What a handler does with a task, in this order. With none of these it returns at once. */
export interface Script {
  /** In every other process the task returns at once. */
  onlyIn?: string;
  sleepMs?: number;
  spinMs?: number;
  /** The path of a file to wait for, whatever the signal says. */
  gate?: string;
  untilAborted?: true;
  hang?: true;
  die?: true;
  /** How many attempts throw. */
  failures?: number;
  /** Throws once the queue is stopping, as it would if the application had closed its database. */
  needsApplication?: true;
}

@QueueJob({ jobName: 'task' })
export class Task {
  constructor(
    readonly label: unknown = 'task',
    readonly script: Script = {},
  ) {}
}

/** A task in a second queue. */
@QueueJob({ jobName: 'errand' })
export class Errand extends Task {}

export interface Settings extends Omit<CreateQueueOptions, 'database' | 'workers' | 'logger'> {
  name: string;
  journal: string;
  postgres?: PostgresDriverOptions;
  dataDir?: string;
  worker?: QueueWorkerOptions;
}

/** A queue that works tasks and errands, and writes all that happens in it to the journal. */
export function createTaskQueue({ name, journal, postgres, dataDir, worker = {}, ...options }: Settings) {
  const write = openJournal(journal);
  const record = (event: string, details: object) => write({ event, by: name, at: machineTime(), ...details });

  class Performer {
    async handle({ label, script }: Task, context: JobContext) {
      const { id, attempt, maxAttempts } = context;
      record('started', { id, label, attempt, maxAttempts });
      if ((script.onlyIn ?? name) === name) await perform(script, context);
      if (script.needsApplication && queue.createPlatformStatusSnapshot().details.lifecycleState !== 'started') {
        throw new Error('The application has closed');
      }
      record('returned', { id, label });
      return name;
    }
  }

  async function perform(script: Script, context: JobContext) {
    if (script.sleepMs) await sleep(script.sleepMs);
    for (const end = performance.now() + (script.spinMs ?? 0); performance.now() < end; );
    while (script.gate && !existsSync(script.gate)) await sleep(20);
    if (script.untilAborted) {
      if (!context.signal.aborted) await once(context.signal, 'abort');
      record('aborted', { id: context.id, code: context.signal.reason.code });
    }
    if (script.hang) await new Promise(() => {});
    if (script.die) process.kill(process.pid, 'SIGKILL');
    if (context.attempt <= (script.failures ?? 0)) throw new Error('This task is meant to fail');
  }

  const { schedule, ...common } = worker;
  @QueueWorker(Task, { ...common, schedule: schedule && { ...schedule, job: () => new Task('tick') } })
  class TaskWorker extends Performer {}
  @QueueWorker(Errand, common)
  class ErrandWorker extends Performer {}

  const log = (line: string) => record('log', { line });
  const queue = createQueue({
    ...options,
    database: postgres ? postgresDriver(postgres) : dataDir ? embeddedDriver({ dataDir }) : undefined,
    workers: [new TaskWorker(), new ErrandWorker()],
    logger: { log, warn: log, error: log },
  });
  for (const event of ['completed', 'failed', 'dead'] as const) queue.on(event, ({ id }) => record(event, { id }));
  queue.on('driver-changed', (change) => record('driver-changed', change));
  return queue;
}

/** Milliseconds by a clock that all processes share, and that no test sets. */
export const machineTime = (): number => Number(process.hrtime.bigint()) / 1e6;
