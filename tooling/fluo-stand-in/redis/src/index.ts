import { defineModule, type ModuleType } from '@fluojs/runtime';
import { Redis, type RedisOptions } from 'ioredis';

type RedisModuleOptions = Omit<RedisOptions, 'lazyConnect'> & { name?: string; global?: boolean };

export const REDIS_CLIENT = Symbol('REDIS_CLIENT');

const namedTokens = new Map<string, symbol>();

export function getRedisClientToken(name?: string): symbol {
  if (name === undefined) return REDIS_CLIENT;
  const token = namedTokens.get(name.trim()) ?? Symbol(`REDIS_CLIENT:${name.trim()}`);
  namedTokens.set(name.trim(), token);
  return token;
}

export const getRedisComponentId = (name = 'default'): string => `redis.${name.trim()}`;

export const RedisModule = {
  forRoot({ name, global = name === undefined, ...options }: RedisModuleOptions): ModuleType {
    if (name !== undefined && global) throw new Error('A named Redis client cannot be global.');
    const token = getRedisClientToken(name);
    const lifecycleOf = (client: Redis) => ({
      onModuleInit: () => client.connect(),
      onApplicationShutdown: () =>
        client.status === 'ready' ? client.quit().catch(() => client.disconnect()) : client.disconnect(),
    });
    return defineModule(class RedisModuleDefinition {}, {
      global,
      exports: [token],
      providers: [
        { provide: token, useFactory: () => new Redis({ ...options, lazyConnect: true }) },
        { provide: Symbol('Redis lifecycle'), inject: [token], useFactory: lifecycleOf },
      ],
    });
  },
};
