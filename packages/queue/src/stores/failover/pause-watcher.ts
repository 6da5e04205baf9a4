import type { DatabaseDriver } from '../../driver/contract.js';

/** The database's pause state, remembered here so that it also holds for Redis, and while the database is down. */
export class PauseWatcher {
  private paused = new Set<string>();
  private localChanges = 0;

  constructor(
    private readonly database: DatabaseDriver,
    private readonly onResume: (queue: string) => void,
  ) {}

  has(queue: string): boolean {
    return this.paused.has(queue);
  }

  async set(queue: string, paused: boolean): Promise<void> {
    await this.database.setPaused(queue, paused);
    this.localChanges++;
    const others = [...this.paused].filter((name) => name !== queue);
    this.update(paused ? [...others, queue] : others);
  }

  async refresh(): Promise<void> {
    const { localChanges } = this;
    const queues = await this.database.pausedQueues();
    // An answer that was on its way during a change may be from before it.
    if (localChanges === this.localChanges) this.update(queues);
  }

  private update(queues: readonly string[]): void {
    const before = this.paused;
    this.paused = new Set(queues);
    for (const queue of before) if (!this.paused.has(queue)) this.onResume(queue);
  }
}
