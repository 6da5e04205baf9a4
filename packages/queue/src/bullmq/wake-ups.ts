import { pause } from '../driver/timing.js';
import type { Connection } from './connection.js';

/** A marker wakes only one process, which may die with it, so an idle worker also looks this often. */
const POLL_INTERVAL_MS = 1000;

/** The deadline of a blocking read, after which its socket counts as silently lost. */
const BLOCK_TIMEOUT_MS = POLL_INTERVAL_MS + 2000;

/** Tells an idle worker when to claim again, by BullMQ's marker: a sorted set whose scores say when there is work. */
export class WakeUps {
  /** The worker is idle, and would take a new job. */
  watching = false;
  private alarm: { readonly at: number; readonly timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly onWork: () => void,
    /** Lets the worker wake later than the time at which a job is due. */
    private readonly wakeTimeFor: (dueAt: number) => number,
  ) {}

  /** Waits for one marker. A busy worker must not watch, or it would take the markers that idle ones wait for. */
  watch(markerKey: string): void {
    if (this.watching) return;
    this.watching = true;
    void this.untilWork(markerKey).then(() => {
      this.watching = false;
      if (!this.connection.closed.aborted) this.onWork();
    });
  }

  /** Wakes the worker at `dueAt`, or sooner. */
  wakeAt(dueAt: number): void {
    const now = Date.now();
    const at = Math.min(this.wakeTimeFor(dueAt), now + 2 * POLL_INTERVAL_MS);
    if (this.connection.closed.aborted || (this.alarm && this.alarm.at <= at)) return;
    clearTimeout(this.alarm?.timer);
    const timer = setTimeout(
      () => {
        this.alarm = undefined;
        this.onWork();
      },
      Math.max(at - now, 0),
    );
    this.alarm = { at, timer };
  }

  close(): void {
    clearTimeout(this.alarm?.timer);
    this.connection.close();
  }

  private async untilWork(markerKey: string): Promise<void> {
    try {
      for (;;) {
        const marker = await this.connection.run(
          (link) => link.redis.bzpopmin(markerKey, POLL_INTERVAL_MS / 1000),
          BLOCK_TIMEOUT_MS,
        );
        const dueAt = Math.floor(Number(marker?.[2] ?? 0));
        if (dueAt <= Date.now()) return;
        this.wakeAt(dueAt);
      }
    } catch {
      // Until the marker can be read again, the worker polls.
      await pause(POLL_INTERVAL_MS / 10, this.connection.closed);
    }
  }
}
