import { once } from 'node:events';
import { type Server, startPostgres, startProxy, startRedis, type TcpProxy } from '../../tooling/servers/index.js';
import { Program } from '../support/programs.js';
import type { MemberSettings } from './member.js';
import type { Share } from './producer.js';

export const WORKERS = 3;
export const PRODUCERS = 2;
/** Short, so that a run sees many leases run out. */
export const LEASE_MS = 4000;

interface FleetOptions extends Pick<MemberSettings, 'folder' | 'brokenDriver'> {
  /** The compiled `member.ts`. */
  readonly program: string;
}

/** The servers and processes of one run. The first worker and the first producer each reach Redis through a proxy. */
export class Fleet {
  readonly workers: Program[] = [];
  private readonly everStarted: Program[] = [];

  private constructor(
    private readonly options: FleetOptions,
    readonly redis: Server,
    readonly postgres: Server,
    readonly proxies: Record<'worker' | 'producer', TcpProxy>,
  ) {}

  static async start(options: FleetOptions): Promise<Fleet> {
    const [redis, postgres] = await Promise.all([
      startRedis({ args: ['--appendonly', 'yes', '--appendfsync', 'always', '--save', ''] }),
      startPostgres(),
    ]);
    const proxies = { worker: await startProxy(redis.port), producer: await startProxy(redis.port) };
    return new Fleet(options, redis, postgres, proxies);
  }

  /** What each process that ended without being told to wrote to its standard error. */
  get crashes(): string[] {
    return this.everStarted.filter(({ child }) => child.exitCode).map(({ stderr }) => stderr);
  }

  async startWorker(index: number): Promise<void> {
    const worker = this.launch('worker', index);
    this.workers[index] = worker;
    await untilStarted(worker);
  }

  async startProducer(index: number, share: Share): Promise<Program> {
    const producer = this.launch('producer', index, share);
    await untilStarted(producer);
    return producer;
  }

  async stop(): Promise<void> {
    await Promise.all(this.everStarted.map((program) => program.kill()));
    await Promise.all([this.redis, this.postgres, ...Object.values(this.proxies)].map((server) => server.stop()));
  }

  private launch(role: 'worker' | 'producer', index: number, share?: Share): Program {
    const { program: path, ...common } = this.options;
    const program = new Program(path, {
      ...common,
      name: `${role} ${index}`,
      redisUrl: index === 0 ? this.proxies[role].route(this.redis.url) : this.redis.url,
      postgresUrl: this.postgres.url,
      leaseMs: LEASE_MS,
      share,
    } satisfies MemberSettings);
    this.everStarted.push(program);
    return program;
  }
}

const untilStarted = ({ child, exited }: Program): Promise<unknown> => Promise.race([once(child, 'message'), exited]);
