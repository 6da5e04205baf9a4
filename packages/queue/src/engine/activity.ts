/** Counts unfinished pieces of work, so that shutdown can wait for the last one. */
export class Activity {
  private unfinished = 0;
  private waiters: (() => void)[] = [];

  get count(): number {
    return this.unfinished;
  }

  begin(): void {
    this.unfinished++;
  }

  end(): void {
    if (--this.unfinished > 0) return;
    for (const wake of this.waiters.splice(0)) wake();
  }

  idle(): Promise<void> {
    return this.unfinished === 0 ? Promise.resolve() : new Promise((wake) => this.waiters.push(wake));
  }
}
