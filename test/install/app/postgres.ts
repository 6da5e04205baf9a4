import { postgresDriver } from '@fluojs/queue-db';
import { runOneJob } from './run-one-job.js';

await runOneJob({ database: postgresDriver({ connectionString: String(process.argv[2]) }) });
