import { type DatabaseStore, STORE_CALL_TIMEOUT_MS } from '@fluojs/queue/driver';

/**
 * A database driver with two bugs for the ledger to find: it acknowledges the first job of every write without storing
 * it, and it writes outside the caller's transaction.
 */
export function withBrokenDriver(store: DatabaseStore): DatabaseStore {
  return {
    location: store.location,
    createDriver(context) {
      const driver = store.createDriver(context);
      const add = driver.add.bind(driver);
      driver.add = async (jobs, timeoutMs) => [
        ...jobs.slice(0, 1).map(({ id }) => id),
        ...(await add(jobs.slice(1), timeoutMs)),
      ];
      driver.addInTransaction = async (jobs) => {
        await driver.add(jobs, STORE_CALL_TIMEOUT_MS);
        return jobs.map(({ id }) => id);
      };
      return driver;
    },
  };
}
