import { messageOf } from '../jobs/errors.js';

/** This server will go on refusing, but a new connection may reach the right one, or load the scripts again. */
const NEEDS_NEW_CONNECTION = /\b(READONLY|MOVED|CLUSTERDOWN|MASTERDOWN|NOAUTH|NOSCRIPT)\b/;

const PASSING = /\b(OOM|LOADING|MISCONF|BUSY|NOREPLICAS|TRYAGAIN|ASK)\b/;

/** An error that Redis sent, as opposed to one of the socket. The name is tested since a lent client has its own class. */
export const isRefusal = (error: unknown): boolean => error instanceof Error && error.name === 'ReplyError';

export const needsNewConnection = (reason: string): boolean => NEEDS_NEW_CONNECTION.test(reason);

export const mayPass = (reason: string): boolean => PASSING.test(reason) || needsNewConnection(reason);

/** Only this text may leave the driver: ioredis hangs the command, with its payload or password, on its errors. */
export function reasonOf(error: unknown): string {
  // An aborted MULTI keeps the real reason apart.
  const { previousErrors } = Object(error) as { previousErrors?: unknown[] };
  return messageOf(previousErrors?.[0] ?? error).replace(/,? with args beginning with.*| script: .*/s, '');
}
