export { type Binary, findBinary } from './binaries.js';
export { startPgBouncer } from './pgbouncer.js';
export { freePort } from './ports.js';
export { type PostgresServer, startPostgres } from './postgres.js';
export { startProxy, type TcpProxy } from './proxy.js';
export { type RedisCluster, startRedis, startRedisCluster } from './redis.js';
export type { Server } from './server-process.js';
