import type { ContenderName } from '../catalog.js';
import type { Contender } from './contender.js';

/** Lazy, so that a process loads only the library that it measures. */
export const loadContender: Record<ContenderName, () => Promise<Contender>> = {
  'ours-postgres': async () => (await import('./ours.js')).oursOnPostgres,
  graphile: async () => (await import('./graphile.js')).graphile,
  'pg-boss': async () => (await import('./pg-boss.js')).pgBoss,
  'bullmq-postgres': async () => (await import('./bullmq.js')).bullmqOnPostgres,
  'ours-redis': async () => (await import('./ours.js')).oursOnRedis,
  'bullmq-redis': async () => (await import('./bullmq.js')).bullmqOnRedis,
};
