import type { RedisClient } from 'bullmq';
import type { Link } from './link.js';
import { argumentsOfLoop, loopOf } from './script-loops.js';

/** Redis serves nobody else while a loop runs, and this many jobs take it about two milliseconds. */
export const MAX_LOOP_RUNS = 128;
/** The first loop of a turn is short, so that Redis starts while the rest is prepared. Later ones double in length. */
const FIRST_LOOP_RUNS = 16;

interface Run {
  readonly args: unknown[];
  resolve(reply: never): void;
  reject(error: unknown): void;
}

interface Loop {
  readonly command: string;
  readonly runs: Run[];
}

/** Runs BullMQ's scripts on one link. Calls of one script that follow each other within a turn share a command. */
export class ScriptRunner {
  private growing: Loop | undefined;
  private maxRuns = FIRST_LOOP_RUNS;

  constructor(
    private readonly link: Link,
    private readonly client: RedisClient,
  ) {}

  run<Reply>(command: string, args: unknown[]): Promise<Reply> {
    const { growing } = this;
    const fits = growing?.command === command && growing.runs[0]?.args.length === args.length;
    const { runs } = fits ? growing : this.begin(command);
    return new Promise((resolve, reject) => {
      if (runs.push({ args, resolve, reject }) === this.maxRuns) this.link.flush();
    });
  }

  /** Runs the loop around a script, with that loop's own arguments. */
  runLoop<Reply>(command: string, args: unknown[]): Promise<Reply> {
    this.link.shareWrite();
    return this.client.runCommand(loopOf(command), args);
  }

  private begin(command: string): Loop {
    const loop: Loop = { command, runs: [] };
    this.link.reserve(() => this.send(loop));
    this.growing = loop;
    return loop;
  }

  private send({ command, runs }: Loop): void {
    this.growing = undefined;
    this.maxRuns = runs.length === this.maxRuns ? Math.min(2 * this.maxRuns, MAX_LOOP_RUNS) : FIRST_LOOP_RUNS;
    const [only] = runs;
    if (only && runs.length === 1) {
      this.client.runCommand(command, only.args).then(only.resolve as (reply: unknown) => void, only.reject);
      return;
    }
    this.client.runCommand(loopOf(command), argumentsOfLoop(runs.map(({ args }) => args))).then(
      (replies: unknown[]) => {
        runs.forEach(({ resolve, reject }, index) => {
          (replies[index] instanceof Error ? reject : resolve)(replies[index] as never);
        });
      },
      (error: unknown) => {
        for (const { reject } of runs) reject(error);
      },
    );
  }
}
