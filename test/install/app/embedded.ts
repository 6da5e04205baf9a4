import { embeddedDriver } from '@fluojs/queue-db';
import { runOneJob } from './run-one-job.js';

await runOneJob({ database: embeddedDriver({ dataDir: String(process.argv[2]) }) });
