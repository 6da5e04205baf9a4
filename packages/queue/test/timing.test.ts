import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { backoffDelayMs, MAX_DELAY_MS } from '../src/jobs/backoff.js';
import { lastTickBetween, tickAfter } from '../src/jobs/cron.js';

// Pure arithmetic over years of simulated time, which no running queue could show.

describe('backoff', () => {
  const delayMs = fc.integer({ min: 0, max: 1e9 });
  const retry = fc.integer({ min: 1, max: 2 ** 31 - 1 });

  it('doubles from the first retry, up to its cap', () => {
    const backoff = { type: 'exponential', delayMs: 100, maxDelayMs: 1000 };

    expect([1, 2, 3, 4, 5, 5000].map((n) => backoffDelayMs(backoff, n))).toEqual([100, 200, 400, 800, 1000, 1000]);
  });

  it('never overflows or shrinks', () => {
    const holds = (delay, n) => {
      const [now, next] = [n, n + 1].map((each) => backoffDelayMs({ type: 'exponential', delayMs: delay }, each));
      return Number.isSafeInteger(now) && delay <= now && now <= next && next <= MAX_DELAY_MS;
    };
    fc.assert(fc.property(delayMs, retry, holds), { seed: 2027 });
  });

  it('takes off no more than the jitter', () => {
    const holds = (delay, n, jitter) => {
      const wait = backoffDelayMs({ type: 'fixed', delayMs: delay, jitter }, n);
      return Math.floor(delay * (1 - jitter)) <= wait && wait <= delay;
    };
    fc.assert(fc.property(delayMs, retry, fc.double({ min: 0, max: 1, noNaN: true }), holds), { seed: 2027 });
  });
});

describe('cron across the clock changes of New York', () => {
  const times = (cron) => ({ cron, timezone: 'America/New_York' });
  const SPRING = Date.parse('2027-03-13T12:00:00Z');
  const AUTUMN = Date.parse('2027-11-06T12:00:00Z');

  function ticks(cron, from, count) {
    const found = [tickAfter(times(cron), from)];
    while (found.length < count) found.push(tickAfter(times(cron), found.at(-1)));
    return found;
  }

  it.each([
    ['30 1 * * *', SPRING, ['03-14T06:30', '03-15T05:30']],
    ['30 2 * * *', SPRING, ['03-14T07:00', '03-15T06:30']],
    ['30 1 * * *', AUTUMN, ['11-07T05:30', '11-08T06:30']],
    ['30 2 * * *', AUTUMN, ['11-07T07:30', '11-08T07:30']],
  ])('%s fires once a day', (cron, from, expected) => {
    expect(ticks(cron, from, 2).map((tick) => new Date(tick).toISOString().slice(5, 16))).toEqual(expected);
  });

  it.each([
    ['30 2,14 * * *', SPRING, ['03-13T19:30', '03-14T07:00', '03-14T18:30']],
    ['30 1,13 * * *', AUTUMN, ['11-06T17:30', '11-07T05:30', '11-07T18:30']],
    ['0 * * * *', AUTUMN + 16 * 3_600_000, ['11-07T05:00', '11-07T06:00', '11-07T07:00']],
  ])('%s keeps its number of ticks, or its pace if it has a wildcard', (cron, from, expected) => {
    expect(ticks(cron, from, 3).map((tick) => new Date(tick).toISOString().slice(5, 16))).toEqual(expected);
  });

  it.each(['30 1 * * *', '30 2 * * *', '15,45 1-3 * * *', '*/20 * * * *'])(
    '%s has the same ticks whenever a process starts',
    (cron) => {
      for (const change of [SPRING, AUTUMN]) {
        const all = ticks(cron, change, 100);
        for (let minutes = 17 * 60; minutes < 21 * 60; minutes += 10) {
          const now = change + minutes * 60_000;
          expect(tickAfter(times(cron), now)).toBe(all.find((tick) => tick > now));
          expect(lastTickBetween(times(cron), change, now)).toBe(all.findLast((tick) => tick <= now));
        }
      }
    },
  );

  it('finds the last tick of a year-long gap without walking it', () => {
    expect(lastTickBetween(times('* * * * * *'), SPRING - 365 * 86_400_000, SPRING + 500)).toBe(SPRING);
  });
});
