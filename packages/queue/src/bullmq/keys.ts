/** The keys that the queue keeps beside BullMQ's. Names hold no ':', so none of these can be the key of a job. */
export class StoreKeys {
  private readonly base: string;

  constructor(readonly prefix: string) {
    this.base = `${prefix}:fluo:queue`;
  }

  /** The set of queues that have been used, so that nothing has to scan the keyspace. */
  get queues(): string {
    return `${this.base}:queues`;
  }

  /** A hash of schedule definitions, by `<queue>:<job name>`. */
  get schedules(): string {
    return `${this.base}:schedules`;
  }

  /** A hash of the schedules' last ticks, by `<queue>:<job name>`. */
  get ticks(): string {
    return `${this.base}:ticks`;
  }

  get probe(): string {
    return `${this.base}:probe`;
  }

  scheduleLock(schedule: string): string {
    return `${this.base}:firing:${schedule}`;
  }

  /** The set of job names that have died in a queue. */
  deadNames(queue: string): string {
    return `${this.base}:dead-names:${queue}`;
  }

  /** A list, newest at the tail. Under the default prefix it is the one that fluo's own queue writes. */
  deadLetters(jobName: string): string {
    return `${this.prefix === 'bull' ? 'fluo:queue' : this.base}:dead-letter:${jobName}`;
  }
}
