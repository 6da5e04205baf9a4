import { openOurs, storeOptions } from '../../harness/ours.js';
import { probeOurPostgres, probeRedis } from '../../harness/probe.js';
import type { Contender } from './contender.js';

export const oursOnPostgres: Contender = {
  settings: {},
  open: (postgres, _, work) => openOurs({ options: storeOptions({ postgres }), work }),
  probe: probeOurPostgres,
};

export const oursOnRedis: Contender = {
  settings: {},
  open: (redis, _, work) => openOurs({ options: storeOptions({ redis }), work }),
  probe: probeRedis,
};
