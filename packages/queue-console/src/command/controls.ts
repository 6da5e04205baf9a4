import type { Command } from 'commander';
import { CommandError, EXIT } from './exit.js';
import { warnIfUnknownQueue } from './hints.js';
import { type GlobalOptions, withQueue } from './stores.js';
import { printResult } from './terminal.js';

function setPaused(name: string, paused: boolean, options: GlobalOptions): Promise<void> {
  return withQueue(options, async (queue) => {
    const before = await queue.stats();
    await (paused ? queue.pause(name) : queue.resume(name));
    printResult(options, { queue: name, paused }, () => [`${paused ? 'Paused' : 'Resumed'} ${name}.`]);
    // Pausing ahead of a deploy is fair, but a typo must not pass for a queue that has stopped.
    warnIfUnknownQueue(before, name);
  });
}

export function addControlCommands(program: Command): void {
  program
    .command('pause')
    .description("stop every process from starting a queue's jobs")
    .argument('<queue>')
    .action((name: string) => setPaused(name, true, program.opts()));

  program
    .command('resume')
    .description('undo pause')
    .argument('<queue>')
    .action((name: string) => setPaused(name, false, program.opts()));

  program
    .command('cancel')
    .description('delete an unfinished job, and abort it if it is running')
    .argument('<queue>')
    .argument('<id>')
    .action((name: string, id: string) => {
      const options = program.opts<GlobalOptions>();
      return withQueue(options, async (queue) => {
        const cancelled = await queue.cancel(name, id);
        if (!cancelled) throw new CommandError(EXIT.notFound, `There is no unfinished job ${id} in ${name}.`);
        printResult(options, { queue: name, id, cancelled }, () => [`Cancelled job ${id}.`]);
      });
    });
}
