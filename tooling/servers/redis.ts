import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { requireBinary } from './binaries.js';
import { freePort, HOST } from './ports.js';
import { type Server, ServerProcess } from './server-process.js';

/** A throwaway Redis Cluster. `url` and `port` are those of its first node; the controls act on all nodes. */
export interface RedisCluster extends Server {
  /** Each has `host` and `port`, so the list can go straight to ioredis's `Cluster`. */
  readonly nodes: (Server & { host: string })[];
}

const SLOT_RANGES = [
  [0, 5460],
  [5461, 10_922],
  [10_923, 16_383],
];

/** Starts a Redis with its own defaults. `args` are server flags, such as `['--appendonly', 'yes']`. */
export async function startRedis({ args = [] }: { args?: string[] } = {}): Promise<Server> {
  const command = requireBinary('redis');
  const port = await freePort();
  const controls = await new ServerProcess('redis').start({
    command,
    args: ['--bind', HOST, '--port', String(port), ...args],
    readyLine: /Ready to accept connections/,
  });
  return { url: `redis://${HOST}:${port}`, port, ...controls };
}

async function call(node: Server, command: string, ...args: (string | number)[]): Promise<unknown> {
  const client = new Redis(node.url);
  return client.call(command, ...args).finally(() => client.disconnect());
}

async function untilClusterIsUp(node: Server): Promise<void> {
  while (!String(await call(node, 'CLUSTER', 'INFO')).includes('cluster_state:ok')) await sleep(50);
}

/** Starts a cluster of three masters (Redis 7 or later) and resolves when every node serves its slots. */
export async function startRedisCluster(): Promise<RedisCluster> {
  const nodes: RedisCluster['nodes'] = [];
  for (const slots of SLOT_RANGES) {
    const busPort = await freePort();
    const node = await startRedis({ args: ['--cluster-enabled', 'yes', '--cluster-port', String(busPort)] });
    await call(node, 'CLUSTER', 'ADDSLOTSRANGE', ...slots);
    for (const earlier of nodes) await call(earlier, 'CLUSTER', 'MEET', HOST, node.port, busPort);
    nodes.push({ ...node, host: HOST });
  }
  const onAll = async (action: (node: Server) => Promise<void>) => void (await Promise.all(nodes.map(action)));
  await onAll(untilClusterIsUp);

  const [{ url, port }] = nodes as [(typeof nodes)[number]];
  return {
    url,
    port,
    nodes,
    kill: () => onAll((node) => node.kill()),
    restart: () => onAll((node) => node.restart()).then(() => onAll(untilClusterIsUp)),
    stop: () => onAll((node) => node.stop()),
  };
}
