import { Cron } from 'croner';
import { rule } from './rules.js';

/** A cron expression and the time zone in which to read it. */
export interface CronTimes {
  readonly cron: string;
  readonly timezone: string;
}

/** The first tick later than `time`, or infinity if there is none. */
export function tickAfter({ cron, timezone }: CronTimes, time: number): number {
  // By default croner would let a clock change skip or repeat a listed time, such as that of `30 2,14 * * *`.
  const pattern = new Cron(cron, { timezone, fixedTimeRule: 'no-wildcard' });
  return pattern.nextRun(new Date(time))?.getTime() ?? Number.POSITIVE_INFINITY;
}

/** The last tick later than `after` and no later than `until`, if there is one. */
export function lastTickBetween(times: CronTimes, after: number, until: number): number | undefined {
  // Only forward steps define ticks: stepping backward treats the hours around a clock change differently.
  // Widening the window keeps the walk short however long the gap.
  for (let span = 1000; ; span *= 4) {
    const from = Math.max(after, until - span);
    let last: number | undefined;
    for (let tick = tickAfter(times, from); tick <= until; tick = tickAfter(times, tick)) last = tick;
    if (last !== undefined || from === after) return last;
  }
}

function hasTicks(cron: string, timezone: string): boolean {
  try {
    return Number.isFinite(tickAfter({ cron, timezone }, Date.now()));
  } catch {
    return false;
  }
}

export const cronExpression = rule(
  'a cron expression that can come due: five fields, six with seconds first, or a name such as @daily; with no H, and a step only after * or a range, as in 5-59/15',
  (value) => typeof value === 'string' && /^(@\w+|(\S+\s+){4,5}\S+)$/.test(value.trim()) && hasTicks(value, 'UTC'),
);

export const timeZone = rule(
  "an IANA time zone such as 'America/New_York'",
  (value) => typeof value === 'string' && value !== '' && hasTicks('@daily', value),
);
