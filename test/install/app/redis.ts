import { runOneJob } from './run-one-job.js';

await runOneJob({ redis: process.argv[2] });
