import type { NewJob, ScheduleDefinition, StoredSchedule } from '../../driver/records.js';
import { StoreError } from '../../driver/store-error.js';
import { pause, retryDelayMs } from '../../driver/timing.js';
import { lastTickBetween, tickAfter } from '../../jobs/cron.js';
import { describeFailure } from '../../jobs/failure.js';
import { encodePayload } from '../../jobs/payload.js';
import { Activity } from '../activity.js';
import { checkDraft, toNewJobs } from '../producing/job-draft.js';
import { type Handler, scheduleOf } from '../work-plan.js';
import type { RunEnvironment } from './job-run.js';

/** How often a process tells the store which schedules it declares, and resets its clock by the store's. */
export const SCHEDULE_SYNC_MS = 30_000;
/** A tick this late was missed through downtime, and `catchUp` decides. One less late is simply fired. */
const MISSED_AFTER_MS = 10_000;

interface Schedule {
  readonly definition: ScheduleDefinition;
  readonly handler: Handler;
}

/**
 * Fires the schedules that this process declares. There is no leader: every process offers every tick, and the store
 * takes the first offer. Times are the store's, so a process whose clock is wrong fires neither early nor late.
 */
export class Scheduler {
  /** Ticks on their way to the store. Shutdown waits for them, since on Redis one that is cut short is repeated. */
  readonly firing = new Activity();
  private readonly schedules: readonly Schedule[];
  private clockOffsetMs = 0;

  constructor(
    handlers: readonly Handler[],
    private readonly environment: RunEnvironment,
  ) {
    this.schedules = handlers.flatMap((handler) => {
      const definition = scheduleOf(handler);
      return definition ? [{ definition, handler }] : [];
    });
  }

  async run(): Promise<void> {
    if (this.schedules.length === 0) return;
    const { shuttingDown } = this.environment;
    const stored = await this.sync();
    for (const schedule of this.schedules) {
      const { queue, name } = schedule.definition;
      const record = stored.find((each) => each.queue === queue && each.name === name);
      if (record) void this.follow(schedule, Math.max(record.since, record.lastTick ?? 0));
    }
    while (!shuttingDown.aborted) {
      await pause(SCHEDULE_SYNC_MS, shuttingDown);
      await this.sync();
    }
  }

  private now(): number {
    return performance.now() + this.clockOffsetMs;
  }

  /** Waits out an outage. It gives an empty list only at shutdown. */
  private async sync(): Promise<StoredSchedule[]> {
    const { driver, shuttingDown } = this.environment;
    for (let failures = 1; !shuttingDown.aborted; failures++) {
      const answer = await driver
        .syncSchedules(this.schedules.map(({ definition }) => definition))
        .catch(() => undefined);
      if (answer) {
        this.clockOffsetMs = answer.now - performance.now();
        return answer.schedules;
      }
      await pause(retryDelayMs(failures), shuttingDown);
    }
    return [];
  }

  private async follow(schedule: Schedule, storedTick: number): Promise<void> {
    const { shuttingDown } = this.environment;
    let done = this.skipMissed(schedule, storedTick);
    for (let failures = 0; !shuttingDown.aborted; ) {
      const tick = tickAfter(schedule.definition, done);
      const lateMs = this.now() - tick;
      if (lateMs < 0) {
        await pause(Math.min(-lateMs, SCHEDULE_SYNC_MS), shuttingDown);
        continue;
      }
      const resumeAfter = lateMs > MISSED_AFTER_MS ? this.skipMissed(schedule, done) : done;
      if (resumeAfter >= tick) {
        done = resumeAfter;
      } else if (await this.fire(schedule, tick)) {
        done = tick;
        failures = 0;
      } else {
        await pause(retryDelayMs(++failures), shuttingDown);
      }
    }
  }

  /** The time after which ticks are still to be fired. */
  private skipMissed({ definition, handler }: Schedule, done: number): number {
    const latest = lastTickBetween(definition, done, this.now());
    if (latest === undefined) return done;
    return handler.options.schedule?.catchUp === 'none' ? latest : latest - 1;
  }

  /** Resolves with false if the tick should be offered again. */
  private async fire({ handler }: Schedule, tick: number): Promise<boolean> {
    const { driver, settings, logger } = this.environment;
    const { definition } = handler;
    this.firing.begin();
    try {
      const payload = encodePayload(await handler.scheduledPayload(), definition.name, settings.maxPayloadBytes);
      await checkDraft({ definition, payload });
      await driver.fireSchedule(tick, toNewJobs([{ definition, payload }], {}, undefined)[0] as NewJob);
    } catch (error) {
      if (error instanceof StoreError && error.fault !== 'rejected') return false;
      const reason = JSON.stringify(describeFailure(error).message);
      logger.error(`The schedule of ${handler.label} made no job for ${new Date(tick).toISOString()}: ${reason}`);
    } finally {
      this.firing.end();
    }
    return true;
  }
}
