import { setTimeout as sleep } from 'node:timers/promises';
import type { Server, TcpProxy } from '../../tooling/servers/index.js';
import { type Fleet, LEASE_MS, WORKERS } from './fleet.js';
import { chance } from './workload.js';

const MEAN_GAP_MS = 2000;

interface Fault {
  readonly name: string;
  /** Faults on one target take turns. Those on different targets overlap. */
  readonly target: string;
  /** Breaks the target, and mends it after a time that grows with `severity`, from 0 to 1. */
  inflict(severity: number): Promise<void>;
}

function faultsOf(fleet: Fleet, worker: number): Fault[] {
  const killServer = (target: string, server: Server): Fault => ({
    name: `kill ${target}`,
    target,
    async inflict(severity) {
      await server.kill();
      await sleep(500 + severity * LEASE_MS);
      await server.restart();
    },
  });
  const blind = (role: string, proxy: TcpProxy): Fault => ({
    name: `hide Redis from ${role} 0`,
    target: `${role} proxy`,
    async inflict(severity) {
      proxy.swallow(worker === 0 ? 'replies' : 'all');
      await sleep(2000 + severity * LEASE_MS);
      proxy.restore();
    },
  });
  const signalWorker = (name: string, inflict: Fault['inflict']): Fault => ({
    name: `${name} worker ${worker}`,
    target: `worker ${worker}`,
    inflict,
  });
  return [
    killServer('Redis', fleet.redis),
    killServer('Postgres', fleet.postgres),
    blind('worker', fleet.proxies.worker),
    blind('producer', fleet.proxies.producer),
    signalWorker('kill -9', async (severity) => {
      await fleet.workers[worker]?.kill();
      await sleep(severity * 1000);
      await fleet.startWorker(worker);
    }),
    signalWorker('SIGSTOP', async (severity) => {
      fleet.workers[worker]?.signal('SIGSTOP');
      await sleep((0.5 + severity) * LEASE_MS);
      fleet.workers[worker]?.signal('SIGCONT');
    }),
    signalWorker('SIGTERM', async () => {
      fleet.workers[worker]?.signal('SIGTERM');
      await fleet.workers[worker]?.exited;
      await fleet.startWorker(worker);
    }),
  ];
}

/**
 * Deals faults for `durationMs`, in rounds that each hold every kind once, and resolves with their number once all are
 * mended. The seed fixes their order, targets, gaps and lengths.
 */
export async function inflictFaults(
  fleet: Fleet,
  seed: number,
  durationMs: number,
  log: (message: string) => void,
): Promise<number> {
  const turns = new Map<string, Promise<void>>();
  const kinds = [...faultsOf(fleet, 0).keys()];
  let count = 0;
  for (let elapsedMs = 0; elapsedMs < durationMs - MEAN_GAP_MS; count++) {
    const gapMs = (0.25 + 1.5 * chance(seed, 'gap', count)) * MEAN_GAP_MS;
    elapsedMs += gapMs;
    await sleep(gapMs);
    const place = (kind: number) => chance(seed, 'order', Math.floor(count / kinds.length), kind);
    const kind = kinds.toSorted((one, other) => place(one) - place(other))[count % kinds.length] as number;
    const fault = faultsOf(fleet, Math.floor(chance(seed, 'worker', count) * WORKERS))[kind] as Fault;
    const severity = chance(seed, 'severity', count);
    const inflict = async (): Promise<void> => {
      log(fault.name);
      await fault.inflict(severity);
      log(`mended: ${fault.name}`);
    };
    turns.set(fault.target, Promise.resolve(turns.get(fault.target)).then(inflict));
  }
  await Promise.all(turns.values());
  return count;
}
