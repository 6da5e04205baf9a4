import {
  createQueue,
  type Queue,
  QueueJob,
  type QueueLogger,
  type QueueOptions,
  QueueWorker,
} from '@fluojs/queue/standalone';
import { postgresDriver } from '@fluojs/queue-db';
import type { Client, Payload, Work } from './client.js';
import { QUEUE_NAME } from './probe.js';
import type { StoreUrls } from './servers.js';

/** A client of ours, with the queue behind it and a way to make its jobs. */
export interface OurClient extends Client {
  readonly queue: Queue;
  toJob(payload: Payload): object;
}

export interface OurSetup {
  readonly options: QueueOptions;
  /** Default: the client only enqueues. */
  readonly work?: Work | undefined;
  /** How many queues the jobs are dealt to. Default: 1. */
  readonly queues?: number | undefined;
}

/** Some cases kill jobs by the thousand, and their lines would bury any real trouble. */
const report = (line: string): void => void (line.includes(' is dead;') || console.error(line));

export const logger: QueueLogger = { log() {}, warn: report, error: report };

/** The options that connect a queue to the given stores. */
export function storeOptions({ postgres, redis }: Partial<StoreUrls>): QueueOptions {
  return { redis, database: postgres ? postgresDriver({ connectionString: postgres }) : undefined };
}

/** A job class and, given `work`, its worker class. */
export function declareJob(jobName: string, work: Work | undefined) {
  @QueueJob({ jobName })
  class Job implements Payload {
    constructor(
      readonly serial: number,
      readonly text: string,
    ) {}
  }
  if (!work) return { Job, workerTypes: [] };

  const { concurrency, handle } = work;
  @QueueWorker(Job, { concurrency })
  class Worker {
    handle(job: Job): unknown {
      return handle(job);
    }
  }
  return { Job, workerTypes: [Worker] };
}

export function clientOf(queue: Queue, toJob: OurClient['toJob'], close: Client['close']): OurClient {
  return {
    queue,
    toJob,
    enqueue: (payload) => queue.enqueue(toJob(payload)),
    enqueueMany: (payloads) => queue.enqueueMany(payloads.map(toJob)),
    close,
  };
}

export async function openOurs({ options, work, queues = 1 }: OurSetup): Promise<OurClient> {
  const declared = Array.from({ length: queues }, (_, index) => declareJob(`${QUEUE_NAME}${index || ''}`, work));
  const workers = declared.flatMap(({ workerTypes }) => workerTypes.map((Worker) => new Worker()));
  const queue = createQueue({ ...options, workers, logger });
  await queue.start();
  const toJob = ({ serial, text }: Payload) => {
    const { Job } = declared[serial % queues] as (typeof declared)[number];
    return new Job(serial, text);
  };
  return clientOf(queue, toJob, () => queue.stop());
}
