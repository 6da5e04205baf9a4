// The other ways into the engine, beside `createQueue` with job classes.
import { createQueue } from '@fluojs/queue/standalone';
import type { Payload } from '../harness/client.js';
import { clientOf, declareJob, logger, type OurClient, type OurSetup } from '../harness/ours.js';
import { QUEUE_NAME } from '../harness/probe.js';

export async function openThroughFluo({ options, work }: OurSetup): Promise<OurClient> {
  const { QueueLifecycleService, QueueModule } = await import('@fluojs/queue');
  const { bootstrapApplication, defineModule } = await import('@fluojs/runtime');
  const { Job, workerTypes } = declareJob(QUEUE_NAME, work);
  const rootModule = defineModule(class BenchModule {}, {
    imports: [QueueModule.forRoot(options)],
    providers: workerTypes,
  });
  const app = await bootstrapApplication({ rootModule, logger: { ...logger, debug() {} } });
  const toJob = ({ serial, text }: Payload) => new Job(serial, text);
  return clientOf(await app.get(QueueLifecycleService), toJob, () => app.close());
}

export async function openThroughPort({ options, work }: OurSetup): Promise<OurClient> {
  const queue = createQueue({ ...options, logger });
  if (work) queue.processors.register(QUEUE_NAME, QUEUE_NAME, work.handle, { concurrency: work.concurrency });
  await queue.start();
  return {
    queue,
    toJob: (payload) => payload,
    enqueue: (payload) => queue.port.enqueue(QUEUE_NAME, QUEUE_NAME, payload),
    enqueueMany: (payloads) => queue.port.enqueueMany(QUEUE_NAME, QUEUE_NAME, payloads),
    close: () => queue.stop(),
  };
}
