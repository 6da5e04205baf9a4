import { type DriverContext, STORE_CALL_TIMEOUT_MS } from '../driver/contract.js';
import type { RedisStoreOptions } from '../driver/redis-options.js';
import { Connection } from './connection.js';
import { StoreKeys } from './keys.js';
import type { Link } from './link.js';
import { type ClientTemplate, fullPrefix, toTemplate } from './server.js';
import { Session } from './session.js';

/** What every part of the driver shares: the settings, the keys and the one connection for commands. */
export class RedisStore {
  readonly keys: StoreKeys;
  /** An abandoned job is found by the first check after its lock ends, so within 1.1 leases. */
  readonly stallCheckMs: number;
  private readonly template: ClientTemplate;
  private readonly commands: Connection;
  private readonly sessions = new WeakMap<Link, Session>();

  constructor(
    options: RedisStoreOptions,
    readonly context: DriverContext,
  ) {
    this.template = toTemplate(options.connection);
    this.keys = new StoreKeys(fullPrefix(this.template, options.prefix));
    this.stallCheckMs = context.leaseMs / 10;
    this.commands = this.newConnection();
  }

  /** Aborts when the driver closes. */
  get closed(): AbortSignal {
    return this.commands.closed;
  }

  /** Runs `work` within one deadline. @throws StoreError */
  call<Value>(work: (session: Session) => Promise<Value>, timeoutMs = STORE_CALL_TIMEOUT_MS): Promise<Value> {
    return this.commands.run((link) => work(this.sessionOn(link)), timeoutMs);
  }

  /** A connection for commands that block. The caller closes it. */
  newConnection(): Connection {
    return new Connection(this.template, this.keys.prefix);
  }

  close(): void {
    this.commands.close();
  }

  private sessionOn(link: Link): Session {
    let session = this.sessions.get(link);
    if (!session) {
      session = new Session(link, this.keys, {
        prefix: this.keys.prefix,
        lockDuration: this.context.leaseMs,
        // BullMQ skips a check that follows another within this time, which must not swallow one that is on schedule.
        stalledInterval: Math.ceil(this.stallCheckMs / 2),
        // The engine decides when a job has crashed too often.
        maxStalledCount: Number.MAX_SAFE_INTEGER,
      });
      this.sessions.set(link, session);
    }
    return session;
  }
}
