import type { Redis } from 'ioredis';

/**
 * A full Redis refuses a script whose first write needs memory, and lets it run once it has written anything. Scripts
 * that work off jobs begin with this write of nothing, or a backlog that has filled Redis could never shrink.
 */
export const EVEN_IF_FULL = "redis.call('DEL', KEYS[1] .. ':none')\n";

/** BullMQ's scripts for finishing a job need no help, since they begin by deleting its lock. */
const WORKER_SCRIPTS = /^(moveToActive|extendLocks|moveStalledJobsToWait):/;

/** Puts that line in front of BullMQ's worker scripts as they are defined on `client`. */
export function letWorkersRunEvenIfFull(client: Redis): void {
  const define = client.defineCommand.bind(client);
  client.defineCommand = (name, script) =>
    define(name, WORKER_SCRIPTS.test(name) ? { ...script, lua: EVEN_IF_FULL + script.lua } : script);
}
