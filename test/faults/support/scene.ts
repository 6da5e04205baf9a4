import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import pg from 'pg';
import { describe, test, vi } from 'vitest';
import { available, uniqueName } from '../../../tooling/servers/for-tests.js';
import { startPostgres, startProxy, startRedis } from '../../../tooling/servers/index.js';
import { readJournal } from '../../support/journal.js';
import { compileProgram, Program } from '../../support/programs.js';
import { createTaskQueue, machineTime } from './tasks.js';

export const LEASE_MS = 2000;

export const range = (length: number) => Array.from({ length }, (_, index) => index);

/** Repeats `check` until it stops throwing. */
export const until = <Value>(check: () => Value | Promise<Value>, timeout = 30_000) =>
  vi.waitFor(check, { timeout, interval: 25 });

/** How long `work` took, in milliseconds. */
export async function timed(work: () => unknown) {
  const startedAt = machineTime();
  await work();
  return machineTime() - startedAt;
}

export const errorOf = (call: Promise<unknown>) =>
  call.then(
    () => undefined,
    (error) => error,
  );

/** A process that runs `task-process.ts`. */
class TaskProcess extends Program {
  /** Rejects with what the process wrote if it ends first. */
  async nextMessage() {
    const ended = this.exited.then(() => Promise.reject(new Error(`The process ended: ${this.stderr}`)));
    return (await Promise.race([once(this.child, 'message'), ended]))[0];
  }

  enqueue(label, script = {}, options = {}) {
    this.child.send({ label, script, options });
    return this.nextMessage();
  }

  /** Asks for a graceful stop. The program never calls `exit`, so it ends only if nothing is left open. */
  terminate() {
    this.signal('SIGTERM');
    return this.exited;
  }
}

/** The servers, queues and processes of one test, and the journal that they share. */
class Scene {
  readonly folder = mkdtempSync(join(tmpdir(), 'fluo-queue-faults-'));
  private readonly journal = join(this.folder, 'journal');
  private readonly cleanUps: (() => unknown)[] = [() => rmSync(this.folder, { recursive: true, force: true })];

  constructor(private readonly program: () => Promise<{ path: string }>) {}

  /** A Redis that keeps its data through a kill. `settings` reach it through `proxy`, and `direct` around it. */
  async redis(args = ['--appendonly', 'yes']) {
    const server = await startRedis({ args: ['--save', '', ...args] });
    const admin = new Redis(server.url, { retryStrategy: () => 100 }).on('error', () => {});
    const store = await this.behindProxy(server, (redis) => ({ redis }));
    this.defer(() => admin.disconnect());
    return { ...store, admin };
  }

  async postgres(settings = {}) {
    // A killed server loses nothing that it has handed to the kernel.
    const server = await startPostgres({ settings: { fsync: 'off', ...settings } });
    const connect = async () => {
      const client = new pg.Client(server.url).on('error', () => {});
      await client.connect();
      this.defer(() => client.end());
      return client;
    };
    return { ...(await this.behindProxy(server, (connectionString) => ({ postgres: { connectionString } }))), connect };
  }

  async both(redisArgs?: string[]) {
    const [redis, postgres] = await Promise.all([this.redis(redisArgs), this.postgres()]);
    return {
      redis,
      postgres,
      settings: { ...redis.settings, ...postgres.settings },
      direct: { ...redis.direct, ...postgres.direct },
    };
  }

  embedded() {
    return { settings: { dataDir: join(this.folder, 'data') } };
  }

  /** A queue in the test's own process, not started. */
  create(settings) {
    const queue = createTaskQueue({ name: 'test', journal: this.journal, workerShutdownTimeoutMs: 100, ...settings });
    this.defer(() => queue.stop());
    return queue;
  }

  async start(settings) {
    const queue = this.create(settings);
    await queue.start();
    return queue;
  }

  /** A started queue that runs no jobs. */
  client(settings) {
    return this.start({ ...settings, runWorkers: false });
  }

  /** A queue in a process of its own, which may not have started yet. */
  async launch(settings) {
    const { path } = await this.program();
    const child = new TaskProcess(path, { name: 'child', journal: this.journal, ...settings });
    this.defer(() => child.kill());
    return child;
  }

  async spawn(settings) {
    const child = await this.launch(settings);
    await child.nextMessage();
    return child;
  }

  /** Holds the tasks that have its `script` until it is opened. */
  gate() {
    const path = join(this.folder, uniqueName());
    return { script: { gate: path }, open: () => writeFileSync(path, '') };
  }

  /** The journal's entries of one kind that have the given fields. */
  seen(event: string, fields = {}) {
    const wanted = Object.entries({ event, ...fields });
    return readJournal(this.journal).filter((entry) => wanted.every(([key, value]) => entry[key] === value));
  }

  /** Waits until there are at least `count` such entries. */
  sees(event: string, fields = {}, count = 1) {
    return until(() => {
      const entries = this.seen(event, fields);
      if (entries.length >= count) return entries;
      throw new Error(
        `Saw ${entries.length} of ${count} '${event}' ${JSON.stringify(fields)}\n${this.log().join('\n')}`,
      );
    });
  }

  /** The ids that have no such entry. */
  without(event: string, ids: string[]) {
    const seen = new Set(this.seen(event).map(({ id }) => id));
    return ids.filter((id) => !seen.has(id));
  }

  log(fields = {}): string[] {
    return this.seen('log', fields).map(({ line }) => line);
  }

  defer(cleanUp: () => unknown) {
    this.cleanUps.unshift(cleanUp);
  }

  async end() {
    for (const cleanUp of this.cleanUps) await cleanUp();
  }

  private async behindProxy(server, settingsFor) {
    this.defer(() => server.stop());
    const proxy = await startProxy(server.port);
    this.defer(() => proxy.stop());
    return { server, proxy, settings: settingsFor(proxy.route(server.url)), direct: settingsFor(server.url) };
  }
}

/** `it`, with a `scene` that is cleared away after the test. */
export const it = test.extend<{ program; scene: Scene }>({
  program: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
    async ({}, use) => {
      let compiling: ReturnType<typeof compileProgram> | undefined;
      await use(() => (compiling ??= compileProgram(new URL('task-process.ts', import.meta.url))));
      (await compiling)?.remove();
    },
    { scope: 'file' },
  ],
  async scene({ program }, use) {
    const scene = new Scene(program);
    await use(scene);
    await scene.end();
  },
});

/** These tests mostly wait and share nothing, so those of one suite run side by side. */
export function suite(title: string, tests: () => void, { concurrent = true } = {}) {
  describe.runIf(available('redis', 'postgres'))(title, { concurrent }, tests);
}

/** Declares the same tests for each store, named by the `Scene` method that makes it. */
export function onEach(stores: string[], tests: (store: string) => void) {
  // Creating an embedded database blocks the event loop for seconds, which would upset any test beside it.
  for (const store of stores) suite(`on ${store}`, () => tests(store), { concurrent: store !== 'embedded' });
}

export async function countsOf(queue, name = 'task') {
  return (await queue.stats()).queues.find((stats) => stats.queue === name)?.counts ?? NONE;
}

export const NONE = { waiting: 0, delayed: 0, active: 0, completed: 0, dead: 0 };
