// Compiled, never run: the packed declarations must fit fluo's own.
import { Inject, Module } from '@fluojs/core';
import { optional } from '@fluojs/di';
import { createEmailNotificationsQueueAdapter } from '@fluojs/email/queue';
import {
  createQueuePlatformStatusSnapshot,
  getQueueLifecycleServiceToken,
  getQueueToken,
  QUEUE,
  type Queue,
  type QueueBackoffOptions,
  type QueueBackoffType,
  type QueueDeadLetterInspectionOptions,
  type QueueDeadLetterInspectionResult,
  type QueueDeadLetterRecord,
  type QueueJobType,
  QueueLifecycleService,
  type QueueLifecycleState,
  QueueModule,
  type QueueModuleOptions,
  type QueuePlatformStatusSnapshot,
  QueuePort,
  QueueProcessorRegistry,
  type QueueRateLimiterOptions,
  type QueueStatusAdapterInput,
  QueueWorker,
  type QueueWorkerOptions,
  queuePlatformComponent,
} from '@fluojs/queue';
import '@fluojs/queue/driver';
import '@fluojs/queue/standalone';
import '@fluojs/queue/testing';
import '@fluojs/queue-console';
import '@fluojs/queue-db';
import { REDIS_CLIENT } from '@fluojs/redis';
import { FluoFactory, type PlatformHealthReport, type PlatformReadinessReport } from '@fluojs/runtime';
import type { Redis } from 'ioredis';

class Resize {
  constructor(readonly width: number) {}
}

const type: QueueBackoffType = 'fixed';
const backoff: QueueBackoffOptions = { type, delayMs: 10 };
const rateLimiter: QueueRateLimiterOptions = { max: 1, duration: 10 };
const workerOptions: QueueWorkerOptions<Resize> = { backoff, rateLimiter };
const moduleOptions: QueueModuleOptions = { global: false, scope: 'images', clientName: 'jobs', healthRoute: true };
Resize satisfies QueueJobType;

@QueueWorker(Resize, workerOptions)
@Inject(QUEUE, QueueLifecycleService, QueuePort, QueueProcessorRegistry, getQueueToken('images'))
class Resizer {
  handle(_job: Resize): void {}
}

// @ts-expect-error The handler does not accept the job class.
@QueueWorker(Resize)
class Mismatched {
  handle(_job: { height: number }): void {}
}

@Module({
  imports: [
    QueueModule.forRoot(moduleOptions),
    QueueModule.forRootAsync({ inject: [optional(REDIS_CLIENT)], useFactory: (redis: Redis) => ({ redis }) }),
  ],
  providers: [Resizer, Mismatched],
})
class AppModule {}

const app = await FluoFactory.create(AppModule, { platform: { components: [queuePlatformComponent()] } });
const queue: Queue = await app.get(QUEUE);
const service = await app.get(getQueueLifecycleServiceToken('images'));
createEmailNotificationsQueueAdapter(service);

const inspectionOptions: QueueDeadLetterInspectionOptions = { limit: 1 };
const inspection: QueueDeadLetterInspectionResult = await queue.inspectDeadLetters('Resize', inspectionOptions);
inspection.records satisfies readonly QueueDeadLetterRecord[];

const snapshot: QueuePlatformStatusSnapshot = service.createPlatformStatusSnapshot();
snapshot.readiness satisfies PlatformReadinessReport;
snapshot.health satisfies PlatformHealthReport;
snapshot.details.lifecycleState satisfies QueueLifecycleState;
createQueuePlatformStatusSnapshot satisfies (input: QueueStatusAdapterInput) => QueuePlatformStatusSnapshot;
