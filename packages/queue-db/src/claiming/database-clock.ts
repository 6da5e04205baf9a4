/** The database's time as seen from here, in microseconds. It errs on the early side, by the time a reply takes. */
export class DatabaseClock {
  private offset = Number.NEGATIVE_INFINITY;

  now(): number {
    return performance.now() * 1000 + this.offset;
  }

  /** The database's clock has read `time`, though perhaps long ago: an announcement waits for its transaction. */
  passed(time: number): void {
    // The extra microsecond absorbs rounding, so that `now` is never before a time that has passed.
    this.offset = Math.max(this.offset, time + 1 - performance.now() * 1000);
  }

  /** The database's clock has just read `time`. Unlike `passed`, this follows a clock that was set back. */
  set(time: number): void {
    const errorMs = (this.now() - time) / 1000;
    if (errorMs > 1000) this.offset = Number.NEGATIVE_INFINITY;
    this.passed(time);
  }
}
