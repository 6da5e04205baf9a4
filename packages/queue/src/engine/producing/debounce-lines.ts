import type { AddResult } from '../../driver/contract.js';
import type { NewJob } from '../../driver/records.js';

/** Neither kind of write rejects. */
interface Writes {
  writeFirst(job: NewJob): Promise<AddResult[]>;
  /** Is called when jobs begin to wait, so that their time runs from then. Its results end at the first failed batch. */
  prepareFollowers(): (jobs: readonly NewJob[]) => Promise<AddResult[]>;
}

interface Write {
  readonly results: Promise<AddResult[]>;
  /** The jobs of a write that has not begun, and can take more. */
  waiting: NewJob[] | undefined;
}

/**
 * Keeps the writes of each debounce key in the order of their calls, or an older payload could replace the newest.
 * Calls that arrive while one is under way follow it together.
 */
export class DebounceLines {
  private readonly lastWrites = new Map<string, Write>();

  constructor(private readonly writes: Writes) {}

  async write(job: NewJob): Promise<AddResult[]> {
    const key = `${job.queue}:${job.debounceKey}`;
    const ahead = this.lastWrites.get(key);
    const write = ahead?.waiting ? ahead : ahead ? this.follow(ahead) : this.begin(job);
    const index = write.waiting ? write.waiting.push(job) - 1 : 0;
    this.lastWrites.set(key, write);
    const results = await write.results;
    if (this.lastWrites.get(key) === write) this.lastWrites.delete(key);
    return [(results[index] ?? results.find((result) => typeof result !== 'string')) as AddResult];
  }

  private begin(job: NewJob): Write {
    return { results: this.writes.writeFirst(job), waiting: undefined };
  }

  private follow(ahead: Write): Write {
    const jobs: NewJob[] = [];
    const writeFollowers = this.writes.prepareFollowers();
    const results = ahead.results.then(() => {
      write.waiting = undefined;
      return writeFollowers(jobs);
    });
    const write: Write = { results, waiting: jobs };
    return write;
  }
}
