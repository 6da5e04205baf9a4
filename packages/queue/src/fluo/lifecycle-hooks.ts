import type { QueueLifecycleService } from '../engine/queue-service.js';
import type { Application } from './application.js';
import { offerToPlatform } from './platform-component.js';

/** Starts and stops one registration's queue with the application. */
export class LifecycleHooks {
  constructor(
    private readonly application: Application,
    private readonly scope: string | undefined,
    private readonly service: QueueLifecycleService,
  ) {
    // The application's own destroy hooks run before this one and may close what handlers use. Claiming ends before them.
    application.onCleanup(() => void service.stop());
  }

  /** By now every `onModuleInit` has registered its processors, and `RedisModule` has connected. */
  async onApplicationBootstrap(): Promise<void> {
    await this.service.start();
    offerToPlatform(this.scope, this.service, this.application.readySignal.wait());
  }

  /** Waits for the drain that the cleanup callback began. */
  onModuleDestroy(): Promise<void> {
    return this.service.stop();
  }
}
