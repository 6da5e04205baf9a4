import type { JobState } from '@fluojs/queue/driver';
import type { QueueJobInfo } from '@fluojs/queue/standalone';
import { type Command, Option } from 'commander';
import { formatRelative, JOB_STATES, shorten } from '../format.js';
import { wholeNumber } from './arguments.js';
import { CommandError, EXIT } from './exit.js';
import { warnIfUnknownQueue } from './hints.js';
import { type GlobalOptions, withQueue } from './stores.js';
import { printNote, printResult, tableLines, warnIfPartial } from './terminal.js';

interface ListOptions extends GlobalOptions {
  readonly state: JobState;
  readonly limit: number;
  readonly cursor?: string;
}

const attemptsOf = (job: QueueJobInfo): string => `${job.attemptsMade}/${job.maxAttempts}`;

function listLines(jobs: readonly QueueJobInfo[], state: JobState): string[] {
  const isFinished = state === 'completed' || state === 'dead';
  const head = ['ID', 'NAME', 'ATTEMPTS', isFinished ? 'FINISHED' : 'DUE', state === 'dead' ? 'ERROR' : 'PAYLOAD'];
  const rows = jobs.map((job) => [
    job.id,
    job.jobName,
    attemptsOf(job),
    formatRelative(job.finishedAt ?? job.runAt),
    shorten((state === 'dead' ? job.errorMessage : JSON.stringify(job.payload)) ?? '', 60),
  ]);
  return tableLines(head, rows, ['ATTEMPTS']);
}

function detailLines(job: QueueJobInfo): string[] {
  const json = (value: unknown): string | undefined => JSON.stringify(value, undefined, 2);
  const fields = {
    Id: job.id,
    Name: job.jobName,
    State: job.state,
    Attempts: attemptsOf(job),
    Priority: String(job.priority),
    Created: job.createdAt.toISOString(),
    Due: job.runAt.toISOString(),
    Finished: job.finishedAt?.toISOString(),
    Progress: json(job.progress),
    Payload: json(job.payload),
    Result: json(job.result),
    Error: job.errorMessage,
    Stack: job.errorStack,
  };
  return Object.entries(fields).flatMap(
    ([label, text]) => text?.split('\n').map((line, index) => (index === 0 ? label : '').padEnd(10) + line) ?? [],
  );
}

export function addJobCommands(program: Command): void {
  program
    .command('jobs')
    .description("list a queue's jobs in one state")
    .argument('<queue>')
    .addOption(new Option('--state <state>', 'which jobs').choices(JOB_STATES).default('waiting'))
    .option('--limit <count>', 'jobs per page', wholeNumber(1, 1000), 20)
    .option('--cursor <cursor>', 'where the page before ended')
    .action((name: string, _: unknown, command: Command) => {
      const options = command.optsWithGlobals<ListOptions>();
      const { state, limit, cursor } = options;
      return withQueue(options, async (queue) => {
        const page = await queue.listJobs(name, { state, limit, cursor });
        printResult(options, page, () =>
          page.jobs.length > 0 ? listLines(page.jobs, state) : [`No ${state} jobs in ${name}.`],
        );
        if (page.cursor && !options.json) printNote(`For the next page, add --cursor '${page.cursor}'`);
        if (page.jobs.length === 0) warnIfUnknownQueue(await queue.stats(), name);
        warnIfPartial(page);
      });
    });

  program
    .command('job')
    .description('show one job, with its payload and its error')
    .argument('<queue>')
    .argument('<id>')
    .action((name: string, id: string) => {
      const options = program.opts<GlobalOptions>();
      return withQueue(options, async (queue) => {
        const job = await queue.getJob(name, id);
        if (!job) throw new CommandError(EXIT.notFound, `There is no job ${id} in ${name}. It may have completed.`);
        printResult(options, job, () => detailLines(job));
      });
    });
}
