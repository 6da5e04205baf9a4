// An empty answer must not pass for good news when its cause is a mistyped name.
import type { QueueStats } from '@fluojs/queue/driver';
import type { QueueStatsResult } from '@fluojs/queue/standalone';
import { printNote } from './terminal.js';

export function warnIfUnknownQueue({ queues, partial }: QueueStatsResult, name: string): void {
  if (partial || queues.some(({ queue }) => queue === name)) return;
  printNote(`warning: No queue named ${name} is in use. "fluo-queue status" lists those that are.`);
}

/** The job names that the `dead` commands take, a line for each queue. */
export const deadNameLines = (queues: readonly QueueStats[]): string[] =>
  queues
    .filter(({ counts, deadJobNames }) => counts.dead > 0 && deadJobNames.length > 0)
    .map(({ queue, deadJobNames }) => `Names of dead jobs in ${queue}: ${deadJobNames.join(', ')}`);
