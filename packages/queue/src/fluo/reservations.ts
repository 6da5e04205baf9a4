import { isDeepStrictEqual } from 'node:util';
import type { RedisConnection } from '../driver/redis-options.js';
import { ConfigurationError } from '../jobs/errors.js';
import type { Container } from './application.js';
import { describeScope } from './tokens.js';

/** The queues that one registration works, and where. */
interface Reservation {
  readonly scope: string | undefined;
  readonly queues: readonly string[];
  readonly redis: RedisConnection | undefined;
  readonly prefix: string;
  readonly databaseLocation: string | undefined;
}

const reservationsByApplication = new WeakMap<Container, readonly Reservation[]>();

/** A client is the same only as itself; URLs and options are compared by value. */
const isSameRedis = (one: RedisConnection, other: unknown): boolean =>
  'duplicate' in Object(one) ? one === other : isDeepStrictEqual(one, other);

function sharedStore(one: Reservation, other: Reservation): string | undefined {
  if (one.redis && isSameRedis(one.redis, other.redis) && one.prefix === other.prefix) return 'Redis client and prefix';
  return one.databaseLocation && one.databaseLocation === other.databaseLocation ? 'database schema' : undefined;
}

/** @throws ConfigurationError if another registration works one of the queues on the same store, and so would take its jobs. */
export function reserve(container: Container, reservation: Reservation): void {
  const others = (reservationsByApplication.get(container) ?? []).filter(({ scope }) => scope !== reservation.scope);
  for (const other of others) {
    const store = sharedStore(reservation, other);
    const queue = store && reservation.queues.find((name) => other.queues.includes(name));
    if (queue) {
      throw new ConfigurationError(
        `The queue '${queue}' is worked by both ${describeScope(other.scope)} and ${describeScope(reservation.scope)} ` +
          `on the same ${store}. Rename one queue, separate the stores, or set global: false so that each finds only its own workers`,
      );
    }
  }
  reservationsByApplication.set(container, [...others, reservation]);
}
