#!/usr/bin/env node
import { runCommand } from './command/program.js';

// A reader such as `head` may leave early. That is no reason to stop halfway through a change.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

await runCommand(process.argv);
