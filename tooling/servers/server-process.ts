import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

/** A throwaway server on a loopback port. */
export interface Server {
  readonly url: string;
  readonly port: number;
  /** Sends SIGKILL to every process of the server and resolves when they are gone. The data stays. */
  kill(): Promise<void>;
  /** Starts the server again on the same port and data, killing it first if it still runs. */
  restart(): Promise<void>;
  /** Ends the server and removes its data. Safe to call twice. */
  stop(): Promise<void>;
}

interface Launch {
  command: string;
  args: string[];
  /** The log line after which the server accepts connections. */
  readyLine: RegExp;
}

const nobodyId = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));

/** Spawn options that drop root, which Postgres and PgBouncer refuse to run as. */
export const unprivileged = process.getuid?.() === 0 ? { uid: nobodyId('-u'), gid: nobodyId('-g') } : undefined;

// Runs when its input closes, which happens however the owner ends, even by SIGKILL. SIGQUIT ends all three kinds of
// server at once, and lets Postgres release its shared memory.
const JANITOR = `
read _
if pid=$(cat "$1/pid"); then
  kill -QUIT "$pid"
  for _ in $(seq 100); do kill -0 "$pid" || break; sleep 0.02; done
fi
rm -rf "$1"`;

function childrenOf(pid: number): number[] {
  const listing =
    process.platform === 'linux'
      ? readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
      : spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }).stdout;
  return (listing.match(/\d+/g) ?? []).map(Number);
}

/** One server program and its temporary folder. Neither outlives the process that made them. */
export class ServerProcess {
  readonly folder: string;
  readonly #janitor: ChildProcess;
  readonly #removed: Promise<unknown>;
  #child: ChildProcess | undefined;
  #closed: Promise<unknown> | undefined;

  constructor(name: string) {
    this.folder = mkdtempSync(join(tmpdir(), `fluo-queue-${name}-`));
    if (unprivileged) chownSync(this.folder, unprivileged.uid, unprivileged.gid);
    this.#janitor = spawn('sh', ['-c', JANITOR, 'sh', this.folder], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#removed = once(this.#janitor, 'exit');
  }

  /** Starts the program. If it exits before it is ready, cleans up and rejects with its log. */
  async start(launch: Launch): Promise<Omit<Server, 'url' | 'port'>> {
    await this.#spawn(launch).catch(async (error) => {
      await this.stop();
      throw error;
    });
    return {
      kill: () => this.#kill(),
      restart: () => this.#kill().then(() => this.#spawn(launch)),
      stop: () => this.stop(),
    };
  }

  /** Ends the program, if it runs, and removes the folder. */
  async stop(): Promise<void> {
    this.#janitor.stdin?.end();
    await Promise.all([this.#removed, this.#closed]);
  }

  #spawn({ command, args, readyLine }: Launch): Promise<void> {
    const child = spawn(command, args, { ...unprivileged, cwd: this.folder, detached: true });
    const pidFile = join(this.folder, 'pid');
    writeFileSync(pidFile, String(child.pid));
    child.on('exit', () => rmSync(pidFile, { force: true }));
    this.#child = child;
    // The server's own children share its output, so this waits for them too.
    this.#closed = new Promise((resolve) => child.on('close', resolve));

    return new Promise((resolve, reject) => {
      let log = '';
      const watch = (chunk: Buffer) => {
        log = log.slice(-4_000) + chunk;
        if (readyLine.test(log)) resolve();
      };
      child.stdout.on('data', watch);
      child.stderr.on('data', watch);
      child.on('error', reject);
      child.on('close', () => reject(new Error(`${basename(command)} exited before it was ready:\n${log}`)));
    });
  }

  async #kill(): Promise<void> {
    const child = this.#child;
    // Each Postgres backend leads its own process group. A stopped parent can neither add to them nor reap them.
    if (child?.pid && child.kill('SIGSTOP')) {
      for (const pid of childrenOf(child.pid)) process.kill(pid, 'SIGKILL');
      child.kill('SIGKILL');
    }
    await this.#closed;
  }
}
