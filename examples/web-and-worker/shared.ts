import { QueueJob, queueOptionsFromEnv } from '@fluojs/queue/standalone';
import { postgresDriver } from '@fluojs/queue-db';

// The options are on the job class, so the web process sees them without loading the worker.
@QueueJob({ jobName: 'build-report', attempts: 3 })
export class BuildReport {
  constructor(
    readonly customer: string,
    readonly requestedAt: Date,
  ) {}
}

export const stores = queueOptionsFromEnv(process.env, {
  database: (connectionString) => postgresDriver({ connectionString }),
});

/** Runs `close` on Ctrl-C or SIGTERM. The process then ends by itself. */
export function onShutdown(close: () => Promise<void>): void {
  process.once('SIGINT', close).once('SIGTERM', close);
}
