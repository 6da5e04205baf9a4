export { type CreateQueueOptions, createQueue } from './create-queue.js';
export type { DatabaseStore } from './driver/contract.js';
export type { JobState, QueueStats } from './driver/records.js';
export type { RedisConnection } from './driver/redis-options.js';
export { StoreError, type StoreFault } from './driver/store-error.js';
export type { QueueEvents, QueueJobEvent } from './engine/events.js';
export { QueuePort, type QueueProcessor, type QueueProcessorOptions, QueueProcessorRegistry } from './engine/port.js';
export type * from './engine/queue.js';
export { type QueueOptions, queueOptionsFromEnv } from './engine/queue-options.js';
export { QueueLifecycleService } from './engine/queue-service.js';
export {
  createQueuePlatformStatusSnapshot,
  type QueueLifecycleState,
  type QueuePlatformStatusSnapshot,
  type QueueStatusAdapterInput,
} from './engine/status.js';
export type { QueueBackoffOptions, QueueBackoffType } from './jobs/backoff.js';
export { QueueJob, QueueWorker } from './jobs/decorators.js';
export {
  ConfigurationError,
  EnqueueError,
  type EnqueueOutcome,
  InvalidOptionError,
  InvalidPayloadError,
  NonRetryableError,
  QueueError,
  type QueueErrorCode,
} from './jobs/errors.js';
export type { JobContext } from './jobs/job-context.js';
export type {
  EnqueueOptions,
  QueueJobOptions,
  QueueJobType,
  QueueRateLimiterOptions,
  QueueScheduleOptions,
  QueueTransaction,
  QueueWorkerOptions,
} from './jobs/job-options.js';
export type { QueueLogger } from './jobs/logger.js';
export { RetryLater } from './jobs/retry-later.js';
export type { DriverChange, DriverName, QueueCheck } from './stores/store.js';
