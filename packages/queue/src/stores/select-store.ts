import type { DatabaseStore, DriverContext } from '../driver/contract.js';
import type { RedisStoreOptions } from '../driver/redis-options.js';
import { ConfigurationError } from '../jobs/errors.js';
import { FailoverDriver } from './failover/failover-driver.js';
import { StorePair } from './failover/store-pair.js';
import { createRedisDriver } from './redis-driver.js';
import type { DriverChange, DriverName, Store } from './store.js';
import { StoreMonitor } from './store-monitor.js';

interface StoreSelection {
  readonly driver: 'auto' | DriverName;
  readonly redis: (RedisStoreOptions & { readonly dependencyId: string }) | undefined;
  readonly database: DatabaseStore | undefined;
  readonly context: DriverContext;
  onDriverChange(change: DriverChange): void;
}

const WAYS_TO_GIVE = {
  redis: "import RedisModule.forRoot(...) or set redis: 'redis://…'",
  database:
    'set database: postgresDriver({ connectionString }), or database: embeddedDriver({ dataDir }) for no server',
};

/** Builds the store that the options ask for, unopened. */
export async function selectStore({
  driver,
  redis,
  database,
  context,
  onDriverChange,
}: StoreSelection): Promise<Store> {
  const { logger } = context;
  const watchDatabase = (store: DatabaseStore) => new StoreMonitor('database', store.createDriver(context), logger);

  if (driver === 'database' || (driver === 'auto' && !redis)) {
    if (!database) {
      const ways = driver === 'auto' ? `${WAYS_TO_GIVE.redis}; or ${WAYS_TO_GIVE.database}` : WAYS_TO_GIVE.database;
      throw new ConfigurationError(`The queue has no store for driver '${driver}': ${ways}`);
    }
    logger.log(driver === 'auto' ? 'no Redis; DB queue' : 'DB queue');
    const monitor = watchDatabase(database);
    return { ...singleStore('database', monitor), outbox: monitor.driver, dependencyId: null };
  }

  if (!redis) throw new ConfigurationError(`The queue has no store for driver '${driver}': ${WAYS_TO_GIVE.redis}`);
  const { dependencyId, ...redisOptions } = redis;
  const redisMonitor = new StoreMonitor('redis', await createRedisDriver(redisOptions, context), logger);
  if (!database) return { ...singleStore('bullmq', redisMonitor), outbox: undefined, dependencyId };

  const pair = new StorePair(redisMonitor, watchDatabase(database), driver === 'auto', logger, onDriverChange);
  const failover = new FailoverDriver(pair, context);
  return {
    driver: failover,
    outbox: pair.database.driver,
    dependencyId,
    open: () => failover.open(),
    close: () => failover.close(),
    status: () => pair.status(),
    refresh: () => pair.refresh(),
  };
}

function singleStore(name: DriverName, monitor: StoreMonitor): Omit<Store, 'outbox' | 'dependencyId'> {
  return {
    driver: monitor.driver,
    async open() {
      const error = await monitor.open();
      if (error) throw error;
    },
    close: () => monitor.close(),
    status: () => ({ driver: name, failure: monitor.problem, checks: [monitor.check] }),
    refresh: () => monitor.refresh(),
  };
}
