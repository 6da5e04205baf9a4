import type { CompiledModule } from '@fluojs/runtime';
import type { RedisClientLike } from '../driver/redis-options.js';
import { ConfigurationError } from '../jobs/errors.js';
import type { Container } from './application.js';

export interface ApplicationRedis {
  readonly client: RedisClientLike;
  readonly dependencyId: string;
}

/** `@fluojs/redis` is an optional peer, and an application on Postgres need not have it. */
const importFluoRedis = () =>
  import('@fluojs/redis').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
  });

/**
 * The `RedisModule` client that one of `modules` can inject, if there is one.
 * @throws ConfigurationError if a client was asked for by name and none of them can.
 */
export async function findRedisClient(
  container: Container,
  modules: readonly CompiledModule[],
  clientName: string | undefined,
): Promise<ApplicationRedis | undefined> {
  const fluoRedis = await importFluoRedis();
  const token = fluoRedis?.getRedisClientToken(clientName);
  if (fluoRedis && token && modules.some(({ accessibleTokens }) => accessibleTokens.has(token))) {
    const client = (await container.resolve(token)) as RedisClientLike;
    return { client, dependencyId: fluoRedis.getRedisComponentId(clientName) };
  }
  if (clientName === undefined) return undefined;
  const remedy = fluoRedis
    ? `import RedisModule.forRoot({ name: '${clientName}' }) in the module that imports QueueModule`
    : 'install @fluojs/redis';
  throw new ConfigurationError(`QueueModule cannot reach the Redis client named '${clientName}': ${remedy}`);
}
