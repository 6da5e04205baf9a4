export type {
  QueueFactoryOptions,
  QueueModuleAsyncOptions,
  QueueModuleOptions,
  QueueRegistrationOptions,
} from './fluo/module-options.js';
export { queuePlatformComponent } from './fluo/platform-component.js';
export { QueueModule } from './fluo/queue-module.js';
export { getQueueLifecycleServiceToken, getQueueToken, QUEUE } from './fluo/tokens.js';
export * from './standalone.js';
