import { setTimeout as sleep } from 'node:timers/promises';
import { Module } from '@fluojs/core';
import { type JobContext, QueueModule, QueueWorker } from '@fluojs/queue';
import { FluoFactory } from '@fluojs/runtime';
import { BuildReport, onShutdown, stores } from './shared.js';

@QueueWorker(BuildReport, { concurrency: 4, timeoutMs: 60_000, keepCompletedMs: 3_600_000 })
class ReportWorker {
  async handle(job: BuildReport, { progress, signal }: JobContext): Promise<string> {
    for (const percent of [25, 50, 75, 100]) {
      await sleep(100, undefined, { signal });
      await progress(percent);
    }
    return `Report for ${job.customer} as of ${job.requestedAt.toISOString()}`;
  }
}

@Module({ imports: [QueueModule.forRoot(stores)], providers: [ReportWorker] })
class WorkerModule {}

const app = await FluoFactory.createApplicationContext(WorkerModule);
onShutdown(() => app.close());
console.log('Waiting for jobs');
