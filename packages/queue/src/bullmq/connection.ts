import { setMaxListeners } from 'node:events';
import { StoreError } from '../driver/store-error.js';
import { pause, retryDelayMs, withDeadline } from '../driver/timing.js';
import { Link } from './link.js';
import type { ClientTemplate } from './server.js';

/**
 * Keeps one working link to Redis. A call that finds none joins the next attempt to connect and shares its fate, so no
 * command is held across an outage, and none is refused for an outage that is over.
 */
export class Connection {
  private current: Link | undefined;
  private attempt: Promise<Link> | undefined;
  private failures = 0;
  private nextAttemptAt = 0;
  /** Besides the current link: one that is connecting, and retired ones with calls in flight. */
  private readonly links = new Set<Link>();
  private readonly closing = new AbortController();

  constructor(
    private readonly template: ClientTemplate,
    private readonly prefix: string,
  ) {
    // Any number of calls may be waiting on it.
    setMaxListeners(0, this.closing.signal);
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  /** Runs `work` on a connected link. `timeoutMs` covers connecting too. @throws StoreError */
  run<Value>(work: (link: Link) => Promise<Value>, timeoutMs: number): Promise<Value> {
    return this.current?.usable ? this.current.run(work, timeoutMs) : this.connectAndRun(work, timeoutMs);
  }

  /** Fails the calls in flight and all later ones. */
  close(): void {
    this.closing.abort();
    for (const link of this.links) link.end('the queue has stopped');
  }

  private async connectAndRun<Value>(work: (link: Link) => Promise<Value>, timeoutMs: number): Promise<Value> {
    const deadline = performance.now() + timeoutMs;
    // A command sent with no time left to be answered would have an unknown outcome.
    const waitMs = Math.ceil(timeoutMs * 0.9);
    this.attempt ??= this.connect().finally(() => {
      this.attempt = undefined;
    });
    const link = await withDeadline(this.attempt, waitMs, () => {
      throw new StoreError('unreachable', `Cannot connect to Redis: no answer within ${waitMs} ms`);
    });
    return link.run(work, Math.max(deadline - performance.now(), 1));
  }

  private async connect(): Promise<Link> {
    const backoffMs = this.nextAttemptAt - performance.now();
    if (backoffMs > 0) await pause(backoffMs, this.closing.signal);
    if (this.closing.signal.aborted) throw new StoreError('unreachable', 'The connection to Redis has been closed');
    const link = new Link(() => this.links.delete(link));
    this.links.add(link);
    this.nextAttemptAt = performance.now() + retryDelayMs(++this.failures);
    await link.connect(this.template, this.prefix);
    this.failures = 0;
    this.nextAttemptAt = 0;
    this.current = link;
    return link;
  }
}
