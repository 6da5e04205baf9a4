export type { KyselyInstance } from './connection/kysely-transport.js';
export type { PostgresPool } from './connection/pool-transport.js';
export { type EmbeddedDriverOptions, embeddedDriver } from './embedded/embedded-driver.js';
export { migrationSql, type PostgresDriverOptions, postgresDriver } from './postgres-driver.js';
