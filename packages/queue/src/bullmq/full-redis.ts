/**
 * A full Redis refuses a script whose first write needs memory, and lets it run once it has written anything. Scripts
 * that work off jobs begin with this write of nothing, or a backlog that has filled Redis could never shrink.
 */
export const EVEN_IF_FULL = "redis.call('DEL', KEYS[1] .. ':none')\n";

/** BullMQ's scripts for finishing a job need no help, since they begin by deleting its lock. */
export const isWorkerScript = (command: string): boolean =>
  /^(moveToActive|extendLocks|moveStalledJobsToWait):/.test(command);
