import { inspect } from 'node:util';

/** Why an attempt failed, as text that every store accepts. */
export interface JobFailure {
  readonly message: string;
  readonly stack?: string | undefined;
}

const MAX_MESSAGE_LENGTH = 4096;
const MAX_STACK_LENGTH = 16_384;

/** Describes whatever a handler threw. It never throws itself, or the job could not be settled. */
export function describeFailure(thrown: unknown): JobFailure {
  try {
    const { message, stack, name } = Object(thrown) as Partial<Record<keyof Error, unknown>>;
    const summary = typeof message === 'string' ? message || name : thrown;
    return {
      message: clean(typeof summary === 'string' && summary ? summary : inspect(summary), MAX_MESSAGE_LENGTH),
      stack: typeof stack === 'string' ? clean(stack, MAX_STACK_LENGTH) : undefined,
    };
  } catch {
    return { message: 'The handler threw a value that cannot be read' };
  }
}

function clean(raw: string, maxLength: number): string {
  const bounded = raw.length > maxLength ? `${raw.slice(0, maxLength - 1)}…` : raw;
  return bounded.toWellFormed().replaceAll('\0', '\uFFFD');
}
