import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import {
  checkOptions,
  type DatabaseStore,
  flag,
  InvalidOptionError,
  type Rules,
  rule,
  text,
} from '@fluojs/queue/driver';
import type { Transport } from '../connection/transport.js';
import { KyselyDriver } from '../kysely-driver.js';
import { type EmbeddedDatabase, openDataDir, openInMemory } from './data-dir.js';
import { SharedDatabase } from './shared-database.js';

/** Where embedded Postgres keeps its data. Give exactly one of `dataDir` and `memory`. */
export interface EmbeddedDriverOptions {
  /** A folder, made if need be, that one process at a time may open. A power cut can damage it; `kill -9` cannot. */
  readonly dataDir?: string;
  /** Keeps nothing once the last queue that uses this store has stopped. */
  readonly memory?: true;
  /** Whether to create the database and its schema if they are missing. If not, that fails the boot. Default: `true`. */
  readonly migrate?: boolean;
}

const rules: Rules<EmbeddedDriverOptions> = {
  dataDir: text,
  memory: rule('true', (value) => value === true),
  migrate: flag,
};

const databasesByFolder = new Map<string, SharedDatabase>();

/**
 * Stores jobs in a Postgres that runs inside this process (PGlite), with no server.
 * @throws InvalidOptionError for a bad or unknown option.
 */
export function embeddedDriver(options: EmbeddedDriverOptions): DatabaseStore {
  checkOptions('embeddedDriver', options, rules);
  const { dataDir, memory, migrate = true } = options ?? {};
  if ((dataDir === undefined) === (memory === undefined)) {
    throw new InvalidOptionError('embeddedDriver: give either dataDir or memory: true');
  }
  const folder = dataDir && resolve(dataDir);
  const shared = (folder && databasesByFolder.get(folder)) || new SharedDatabase();
  if (folder) databasesByFolder.set(folder, shared);
  const open = folder ? () => openDataDir(folder, migrate) : openInMemory;
  return {
    location: folder ?? randomUUID(),
    createDriver: (context) => new KyselyDriver(embeddedTransport(shared, open), { migrate, embedded: true }, context),
  };
}

function embeddedTransport(shared: SharedDatabase, open: () => Promise<EmbeddedDatabase>): Transport {
  const transport: Transport = {
    open: () => shared.join(transport, open),
    close: () => shared.leave(transport).catch(() => undefined),
    run: (query, call) =>
      shared.use(async (pglite) => {
        call.begin();
        return (await pglite.query(query.sql, [...query.parameters])).rows;
      }),
    listen(channel, { onMessage, onListening }, signal) {
      const listening = shared.use((pglite) => pglite.listen(`"${channel}"`, onMessage));
      listening.then(onListening, () => undefined);
      signal.addEventListener('abort', () => {
        shared.use(async () => (await listening)()).catch(() => undefined);
      });
    },
  };
  return transport;
}
