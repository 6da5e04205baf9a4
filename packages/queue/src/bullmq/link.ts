import type { Redis } from 'ioredis';
import { StoreError, StoreFullError } from '../driver/store-error.js';
import { withDeadline } from '../driver/timing.js';
import { isOutOfMemory, isRefusal, mayPass, needsNewConnection, reasonOf } from './replies.js';
import { type ClientTemplate, createClient } from './server.js';

const CONNECT_TIMEOUT_MS = 2000;

/** One socket to Redis, from its handshake until it fails or is ended. It never reconnects. */
export class Link {
  private client: Redis | undefined;
  private readonly ending = new AbortController();
  private readonly createdAt = performance.now();
  private retired = false;
  private callsInFlight = 0;
  private corked = false;
  private flushIsDue = false;
  private sendUnfinished: (() => void) | undefined;

  constructor(private readonly onEnd: () => void) {}

  /** Whether new calls may use this link. */
  get usable(): boolean {
    return !this.retired && !this.ending.signal.aborted;
  }

  /** The client, for one command. */
  get redis(): Redis {
    this.shareWrite();
    return this.client as Redis;
  }

  /** Lets the next command share a socket write with the others of this turn of the event loop. */
  shareWrite(): void {
    if (!this.corked) this.client?.stream.cork();
    this.corked = true;
    this.finishCommand();
    this.flushAfterTurn();
  }

  /** Keeps the next place for a command that is still growing. `send` is called before any other command goes out. */
  reserve(send: () => void): void {
    if (this.sendUnfinished) this.shareWrite();
    this.sendUnfinished = send;
    this.flushAfterTurn();
  }

  /** @throws StoreError unless Redis has answered within two seconds. */
  async connect(template: ClientTemplate, prefix: string): Promise<void> {
    try {
      await withDeadline(this.shakeHands(template, prefix), CONNECT_TIMEOUT_MS, () => {
        throw new Error(`no answer within ${CONNECT_TIMEOUT_MS} ms`);
      });
    } catch (error) {
      this.end(reasonOf(error));
      throw new StoreError('unreachable', `Cannot connect to Redis: ${this.ending.signal.reason}`);
    }
  }

  /** Runs `work`. At the deadline the socket is destroyed, which fails every command that is still unanswered. */
  async run<Value>(work: (link: Link) => Promise<Value>, timeoutMs: number): Promise<Value> {
    this.callsInFlight++;
    try {
      const answer = work(this);
      return await withDeadline<Value | Promise<Value>>(answer, timeoutMs, () => {
        this.end(`timed out after ${Math.round(timeoutMs)} ms`);
        return answer;
      });
    } catch (error) {
      throw this.explain(error);
    } finally {
      if (--this.callsInFlight === 0 && this.retired) this.end('replaced by a new connection');
    }
  }

  /** Says what a command's error means for its effect, and retires the link if the error calls for a new one. */
  explain(error: unknown): StoreError {
    if (error instanceof StoreError) return error;
    const reason = reasonOf(error);
    if (!isRefusal(error)) {
      return new StoreError('unanswered', `Redis did not answer: ${this.ending.signal.reason ?? reason}`);
    }
    this.retired ||= needsNewConnection(reason, performance.now() - this.createdAt);
    const message = `Redis refused the command: ${reason}`;
    if (isOutOfMemory(reason)) return new StoreFullError(message);
    return new StoreError(mayPass(reason) ? 'unreachable' : 'rejected', message);
  }

  /** Destroys the socket. The first reason given is the one that errors report. */
  end(reason: string): void {
    if (this.ending.signal.aborted) return;
    this.ending.abort(reason);
    this.client?.disconnect();
    this.client?.stream?.destroy();
    this.onEnd();
  }

  private async shakeHands(template: ClientTemplate, prefix: string): Promise<void> {
    const client = await createClient(template, prefix, this.ending.signal);
    this.ending.signal.throwIfAborted();
    this.client = client;
    client.on('error', (error) => this.end(reasonOf(error)));
    client.on('close', () => this.end('the connection was closed'));
    await client.connect();
    await client.ping();
  }

  /** Writes what is held now, rather than at the end of the turn. */
  flush(): void {
    this.finishCommand();
    if (this.corked) this.client?.stream.uncork();
    this.corked = false;
  }

  private flushAfterTurn(): void {
    if (this.flushIsDue) return;
    this.flushIsDue = true;
    process.nextTick(() => {
      this.flushIsDue = false;
      this.flush();
    });
  }

  private finishCommand(): void {
    const send = this.sendUnfinished;
    this.sendUnfinished = undefined;
    send?.();
  }
}
