import { InvalidOptionError, messageOf } from '@fluojs/queue/driver';
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addControlCommands } from './controls.js';
import { addDashboardCommand } from './dashboard.js';
import { addDeadCommands } from './dead.js';
import { addEnqueueCommand } from './enqueue.js';
import { EXIT, exitCodeOf } from './exit.js';
import { addJobCommands } from './jobs.js';
import { addMigrateCommand } from './migrate.js';
import { addMoveCommand } from './move.js';
import { addStatusCommand } from './status.js';
import { addGlobalOptions } from './stores.js';
import { printNote } from './terminal.js';

const EXIT_CODE_HELP = `
Exit codes:
  0  done
  ${EXIT.failed}  failed, for example because no store answered
  ${EXIT.usage}  wrong usage or bad input; nothing changed
  ${EXIT.incomplete}  done in part, for example with one of two stores down
  ${EXIT.notFound}  no such job`;

/** A mistyped option is echoed back, and its value may be a URL. */
const withoutPasswords = (message: string): string =>
  message.replace(/(\/\/[^\s:/]*:).*@/g, '$1***@').replace(/(password=)[^\s&]*/gi, '$1***');

/** The library names the function that refused an option, which means nothing on a command line. */
const describeFailure = (error: unknown): string =>
  error instanceof InvalidOptionError ? error.message.replace(/^\w+: /, '') : messageOf(error);

function createProgram(): Command {
  const program = new Command('fluo-queue')
    .description('Watch and steer the job queues in Redis, Postgres or both.')
    .version(manifest.version)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (message) => printNote(withoutPasswords(message.trim().replaceAll('\n', ' '))) })
    .addHelpText('after', EXIT_CODE_HELP)
    .exitOverride();
  addGlobalOptions(program);
  addStatusCommand(program);
  addJobCommands(program);
  addDeadCommands(program);
  addControlCommands(program);
  addEnqueueCommand(program);
  addMigrateCommand(program);
  addMoveCommand(program);
  addDashboardCommand(program);
  return program;
}

/** Runs `fluo-queue`. A failure becomes one line on standard error, and the process's exit code. */
export async function runCommand(argv: readonly string[]): Promise<void> {
  try {
    await createProgram().parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
      return;
    }
    printNote(`error: ${withoutPasswords(describeFailure(error))}`);
    process.exitCode = exitCodeOf(error);
  }
}
