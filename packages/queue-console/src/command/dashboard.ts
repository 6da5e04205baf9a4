import { once } from 'node:events';
import type { Command } from 'commander';
import { wholeNumber } from './arguments.js';
import { catchInterruption } from './interruption.js';
import { type GlobalOptions, withQueue } from './stores.js';
import { printNote, printResult } from './terminal.js';

interface DashboardCommandOptions extends GlobalOptions {
  readonly host: string;
  readonly port: number;
  readonly readOnly?: boolean;
  readonly title?: string;
}

const LOOPBACK = /^(localhost|::1|127(\.\d+){3})$/;

function serve(options: DashboardCommandOptions): Promise<void> {
  const { host, port, readOnly, title } = options;
  // A variable and not an option, which every user of the machine could read in the process list.
  const token = process.env.FLUO_QUEUE_TOKEN || undefined;
  return withQueue(options, async (queue) => {
    const { serveDashboard } = await import('../adapters/serve.js');
    await queue.start();
    const server = await serveDashboard(queue, { host, port, token, readOnly, title });
    const interrupted = once(catchInterruption(), 'abort');
    // A token that outlives this process stays out of its log.
    const url = token ? server.url.replace(token, '$FLUO_QUEUE_TOKEN') : server.url;
    printResult(options, { url }, () => [`The dashboard is at ${url}`, 'Press Ctrl-C to stop it.']);
    if (!LOOPBACK.test(host))
      printNote('warning: Other machines can reach this address, and the token travels unencrypted.');
    await interrupted;
    await server.close();
  });
}

export function addDashboardCommand(program: Command): void {
  program
    .command('dashboard')
    .description('serve the web dashboard, behind a random token or FLUO_QUEUE_TOKEN')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'the port, or 0 for any free one', wholeNumber(0, 65_535), 4680)
    .option('--read-only', 'refuse every change')
    .option('--title <text>', 'the name in the header')
    .action((_: unknown, command: Command) => serve(command.optsWithGlobals()));
}
