import { type JobContext, QueueJob, QueueWorker } from '@fluojs/queue/standalone';

@QueueJob({ jobName: 'parcel', queue: 'post', attempts: 2, backoff: { type: 'exponential', delayMs: 1, jitter: 0.5 } })
export class Parcel {
  constructor(
    readonly label: string,
    readonly sentAt = new Date('2027-01-02T03:04:05.678Z'),
    readonly note = 'NUL \0, half a pair \ud83d, 한국어',
  ) {}
}

class Sweep {}

export function workers(handle: (job: Parcel, context: JobContext) => unknown, sweep = () => {}) {
  @QueueWorker(Parcel)
  class ParcelWorker {
    handle = handle;
  }
  @QueueWorker(Sweep, { jobName: 'sweep', schedule: { cron: '* * * * * *', timezone: 'Asia/Seoul' } })
  class SweepWorker {
    handle = sweep;
  }
  return [new ParcelWorker(), new SweepWorker()];
}
