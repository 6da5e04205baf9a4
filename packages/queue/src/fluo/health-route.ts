import { type Constructor, Inject, type Token } from '@fluojs/core';
import { defineControllerMetadata, defineRouteMetadata } from '@fluojs/core/internal';
import type { Queue, QueueHealth } from '../engine/queue.js';

const DEFAULT_PATH = '/api/health/queue';

/** The part of fluo's request context that the route uses. */
interface RequestContext {
  readonly response: { setStatus(code: number): void };
}

/** Declares the route through core's metadata, so that the queue does not depend on `@fluojs/http`. */
export function createHealthController(queueToken: Token<Queue>, path: true | string): Constructor {
  @Inject(queueToken)
  class QueueHealthController {
    constructor(private readonly queue: Queue) {}

    async health(_input: unknown, { response }: RequestContext): Promise<{ success: boolean; data: QueueHealth }> {
      const data = await this.queue.health();
      if (!data.healthy) response.setStatus(503);
      return { success: data.healthy, data };
    }
  }

  defineControllerMetadata(QueueHealthController, { basePath: path === true ? DEFAULT_PATH : path });
  defineRouteMetadata(QueueHealthController.prototype, 'health', { method: 'GET', path: '/' });
  return QueueHealthController;
}
