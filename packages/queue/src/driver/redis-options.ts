/** An ioredis `Redis` or `Cluster`. The queue works on duplicates of it, and never closes or changes the original. */
export interface RedisClientLike {
  duplicate(): unknown;
}

/** A `redis://` or `rediss://` URL, ioredis options, or a client to duplicate. */
export type RedisConnection = string | RedisClientLike | object;

/** Where the BullMQ driver keeps its jobs. */
export interface RedisStoreOptions {
  readonly connection: RedisConnection;
  /** The first part of every key. */
  readonly prefix: string;
}
