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

  /** A query sent at `askedAt`, by `performance.now`, read `time`. Unlike `passed`, this follows a clock that fell back. */
  set(time: number, askedAt: number): void {
    this.offset = Math.min(this.offset, time - askedAt * 1000);
    this.passed(time);
  }
}
