export { createFluoTestQueue, createTestQueue, type FluoTestQueue } from './testing/create-test-queue.js';
export type { EnqueuedJob, RunSummary, TestQueue } from './testing/test-queue.js';
