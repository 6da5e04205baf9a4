import { describeFailure } from '../jobs/failure.js';
import type { QueueLogger } from '../jobs/logger.js';
import { callable, check, oneOf } from '../jobs/rules.js';
import type { DriverChange } from '../stores/store.js';

/** The job that an event is about. */
export interface QueueJobEvent {
  readonly id: string;
  readonly queue: string;
  readonly jobName: string;
  /** The attempt that just ended, from 1. */
  readonly attempt: number;
}

/** The events of one process. Those about a job come only after the store has recorded its outcome. */
export interface QueueEvents {
  /** A handler returned `result`. */
  completed: QueueJobEvent & { readonly result: unknown };
  /** An attempt failed with `error`. Unless the job will be retried, `dead` follows. */
  failed: QueueJobEvent & { readonly error: unknown; readonly willRetry: boolean };
  /** A job became a dead letter. */
  dead: QueueJobEvent & { readonly error: unknown };
  /** This process now enqueues to and works from the other store. */
  'driver-changed': DriverChange;
}

type Listener<Event extends keyof QueueEvents> = (details: QueueEvents[Event]) => unknown;

/** Unlike an `EventEmitter`, it keeps a listener's failure from the code that emits and from the other listeners. */
export class EventHub {
  private readonly listeners: { readonly [Event in keyof QueueEvents]: Set<Listener<Event>> } = {
    completed: new Set(),
    failed: new Set(),
    dead: new Set(),
    'driver-changed': new Set(),
  };

  constructor(private readonly logger: QueueLogger) {}

  on<Event extends keyof QueueEvents>(event: Event, listener: Listener<Event>): () => void {
    check('on', 'event', event, oneOf(...Object.keys(this.listeners)));
    check('on', 'listener', listener, callable);
    this.listeners[event].add(listener);
    return () => void this.listeners[event].delete(listener);
  }

  isHeard(event: keyof QueueEvents): boolean {
    return this.listeners[event].size > 0;
  }

  emit<Event extends keyof QueueEvents>(event: Event, details: QueueEvents[Event]): void {
    for (const listener of [...this.listeners[event]]) void this.notify(event, listener, details);
  }

  private async notify<Event extends keyof QueueEvents>(
    event: Event,
    listener: Listener<Event>,
    details: QueueEvents[Event],
  ): Promise<void> {
    try {
      await listener(details);
    } catch (error) {
      this.logger.error(`A '${event}' listener threw: ${JSON.stringify(describeFailure(error).message)}`);
    }
  }
}
