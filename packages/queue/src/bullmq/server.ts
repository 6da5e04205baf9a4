import { type Cluster, Redis, type RedisOptions } from 'ioredis';
import type { RedisConnection } from '../driver/redis-options.js';
import { InvalidOptionError } from '../jobs/errors.js';

/** Says how to reach Redis. It is only ever duplicated: never connected, changed or closed. */
export type ClientTemplate = Redis | Cluster;

/**
 * Each client lives for one socket and sends a command at once or never, so a write that was reported as failed cannot
 * turn up later. Deadlines and reconnecting are `Connection`'s work, whatever the application chose for its own client.
 */
const SINGLE_USE = {
  lazyConnect: true,
  retryStrategy: null,
  reconnectOnError: null,
  enableOfflineQueue: false,
  enableReadyCheck: false,
  enableAutoPipelining: false,
  autoResendUnfulfilledCommands: false,
  commandTimeout: undefined,
  socketTimeout: undefined,
  blockingTimeout: undefined,
  disconnectTimeout: 0,
  stringNumbers: false,
  keyPrefix: '',
  // ioredis 6 would otherwise speak RESP3, and may have been told to shape its replies differently.
  protocol: 2,
  replyMapping: 'legacy',
} as const;

const isCluster = (template: ClientTemplate): template is Cluster => template.isCluster;

/** @throws InvalidOptionError, without the value, which may hold a password. */
export function toTemplate(connection: RedisConnection): ClientTemplate {
  if (typeof connection === 'object' && 'duplicate' in connection) {
    if ('defineCommand' in connection) return connection as ClientTemplate;
    throw new InvalidOptionError('redis: the client must be an ioredis Redis or Cluster');
  }
  const template = readSettings(connection);
  // ioredis would send SELECT NaN and throw its refusal where nobody can catch it.
  if (Number.isInteger(Number(template.options.db ?? 0))) return template;
  throw new InvalidOptionError('redis: the path of a URL must be a database number, as in redis://host:6379/0');
}

function readSettings(connection: string | RedisOptions): Redis {
  try {
    return typeof connection === 'string'
      ? new Redis(connection, { lazyConnect: true })
      : new Redis({ ...connection, lazyConnect: true });
  } catch {
    throw new InvalidOptionError('redis: the URL or options cannot be read; percent-encode a password in a URL');
  }
}

/**
 * The start of every key. ioredis cannot apply its `keyPrefix` to keys that scripts build, so it becomes part of ours.
 * On a Cluster, a hash tag keeps all keys in one slot, as BullMQ's scripts require.
 */
export function fullPrefix(template: ClientTemplate, prefix: string): string {
  const { keyPrefix = '' } = template.options;
  const needsTag = isCluster(template) && !/\{[^}]+\}/.test(keyPrefix + prefix);
  return keyPrefix + (needsTag ? `{${prefix}}` : prefix);
}

/** An unconnected client for the one server that holds the keys under `prefix`. */
export async function createClient(template: ClientTemplate, prefix: string, signal: AbortSignal): Promise<Redis> {
  const server = isCluster(template) ? await findSlotOwner(template, prefix, signal) : template;
  return server.duplicate(SINGLE_USE);
}

/** A Cluster client queues and resends commands on its own, so it only serves to find the node. */
async function findSlotOwner(template: Cluster, key: string, signal: AbortSignal): Promise<Redis> {
  const cluster = template.duplicate([], {
    lazyConnect: true,
    clusterRetryStrategy: null,
    enableReadyCheck: false,
    retryDelayOnFailover: 0,
    redisOptions: { ...template.options.redisOptions, disconnectTimeout: 0 },
  });
  const disconnect = (): void => cluster.disconnect();
  let nodeError: unknown;
  cluster.on('error', () => undefined);
  cluster.on('node error', (error) => {
    nodeError = error;
  });
  signal.addEventListener('abort', disconnect);
  try {
    await cluster.connect();
    const slot = await cluster.cluster('KEYSLOT', key);
    const address = cluster.slots[slot]?.[0];
    const owner = cluster.nodes('master').find(({ options }) => `${options.host}:${options.port}` === address);
    if (!owner) throw new Error(`no node of the cluster serves slot ${slot}`);
    return owner;
  } catch (error) {
    throw nodeError ?? error;
  } finally {
    signal.removeEventListener('abort', disconnect);
    disconnect();
  }
}
