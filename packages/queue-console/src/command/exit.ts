import { InvalidOptionError, InvalidPayloadError } from '@fluojs/queue/standalone';

/** What a script can tell from the exit code. */
export const EXIT = { failed: 1, usage: 2, incomplete: 3, notFound: 4 } as const;

/** A failure that the command itself finds. */
export class CommandError extends Error {
  constructor(
    readonly exitCode: (typeof EXIT)[keyof typeof EXIT],
    message: string,
  ) {
    super(message);
  }
}

export const usageError = (message: string): CommandError => new CommandError(EXIT.usage, message);

export function exitCodeOf(error: unknown): number {
  if (error instanceof CommandError) return error.exitCode;
  return error instanceof InvalidOptionError || error instanceof InvalidPayloadError ? EXIT.usage : EXIT.failed;
}
