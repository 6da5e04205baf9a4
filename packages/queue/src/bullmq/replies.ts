import { messageOf } from '../jobs/errors.js';

/** A new connection finds the slot's new node, or loads the scripts again. */
const OUTDATED = /\b(MOVED|NOSCRIPT)\b/;

/** A new connection may reach a server that has taken over. */
const WRONG_SERVER = /\b(READONLY|CLUSTERDOWN|MASTERDOWN|NOAUTH)\b/;

/** If none has, the same server is not dialled again for every command. */
const MIN_LINK_AGE_MS = 1000;

const PASSING = /\b(LOADING|MISCONF|BUSY|NOREPLICAS|TRYAGAIN|ASK)\b/;

/** An error that Redis sent, as opposed to one of the socket. The name is tested since a lent client has its own class. */
export const isRefusal = (error: unknown): boolean => error instanceof Error && error.name === 'ReplyError';

export const needsNewConnection = (reason: string, linkAgeMs: number): boolean =>
  OUTDATED.test(reason) || (WRONG_SERVER.test(reason) && linkAgeMs > MIN_LINK_AGE_MS);

export const isOutOfMemory = (reason: string): boolean => /\bOOM\b/.test(reason);

export const mayPass = (reason: string): boolean => [OUTDATED, WRONG_SERVER, PASSING].some((kind) => kind.test(reason));

/** Only this text may leave the driver: ioredis hangs the command, with its payload or password, on its errors. */
export function reasonOf(error: unknown): string {
  // An aborted MULTI keeps the real reason apart.
  const { previousErrors } = Object(error) as { previousErrors?: unknown[] };
  return messageOf(previousErrors?.[0] ?? error).replace(/,? with args beginning with.*| script: .*/s, '');
}
