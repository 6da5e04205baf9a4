import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, type Work, withClient } from '../harness/client.js';
import { type Ledger, now } from '../harness/ledger.js';
import { BULK_SIZE, CALLERS, CONCURRENCY, during, emptyAt, fill, perSecond, repeat } from '../harness/load.js';
import { connectPostgres, type Probe } from '../harness/probe.js';
import type { Timed } from '../harness/profile.js';
import { median } from '../harness/statistics.js';
import type { Measurement, WorkloadName } from './catalog.js';

/** One contender on one fresh store. */
export interface Trial {
  readonly url: string;
  readonly ledger: Ledger;
  readonly probe: Probe;
  readonly timed: Timed;
  readonly warmUpMs: number;
  /** How long a workload that is bounded by time runs. */
  readonly measureMs: number;
  /** Opens a client, tuned for this workload unless another is named. */
  open(work?: Work, tunedFor?: WorkloadName): Promise<Client>;
  readonly discardWaiting: (() => Promise<unknown>) | undefined;
}

type Workload = (trial: Trial) => Promise<Measurement>;

const WARM_UP_BATCH = 200;
const CUT_OFF_MS = 3000;
const DRAIN_JOBS = 40_000;
const DEAD_ROWS = 100_000;

/** Waits until every job has run and left the store. The store is left alone until the last handler has started. */
async function finish({ ledger, probe }: Trial): Promise<number> {
  await ledger.expect();
  return emptyAt(probe.countUnfinished);
}

/** The rate at which the jobs after the first `skipped` leave the store, or at which they ran until the cut-off. */
async function rateUntilEmpty(trial: Trial, skipped: number, startedAt: number): Promise<Measurement> {
  const { ledger } = trial;
  const wasCutOff = !(await ledger.until(ledger.issued, CUT_OFF_MS));
  const endedAt = wasCutOff ? now() : await finish(trial);
  return { value: perSecond(ledger.ran - skipped, startedAt, endedAt), wasCutOff };
}

function drain(concurrency: number): Workload {
  return async (trial) => {
    const { ledger, probe, open, timed, warmUpMs } = trial;
    const work = { concurrency, handle: ledger.handle };
    await withClient(open(work), async (client) => {
      await repeat(1, during(warmUpMs), () => fill(client, ledger, WARM_UP_BATCH).then(() => ledger.expect()));
      await finish(trial);
    });
    const skipped = ledger.ran;
    await withClient(open(undefined, 'bulk'), (client) => fill(client, ledger, DRAIN_JOBS));
    await probe.analyze?.();
    ledger.resetClock();
    return timed(() =>
      withClient(open(work), async () => {
        await ledger.expect(skipped + 1);
        return rateUntilEmpty(trial, skipped, ledger.firstRunAt);
      }),
    );
  };
}

function enqueue(callers: number, call: (client: Client, ledger: Ledger) => Promise<unknown>): Workload {
  return ({ ledger, probe, open, timed, warmUpMs, measureMs }) =>
    withClient(open(), async (client) => {
      await repeat(callers, during(warmUpMs), () => call(client, ledger));
      const value = await timed(async () => {
        const [skipped, startedAt] = [ledger.issued, now()];
        await repeat(callers, during(measureMs), () => call(client, ledger));
        return perSecond(ledger.issued - skipped, startedAt);
      });
      assert.equal(await probe.countUnfinished(), ledger.issued, 'The store does not hold every job once');
      return { value };
    });
}

const enqueueOne = (client: Client, ledger: Ledger) => client.enqueue(ledger.issue());

const flow: Workload = (trial) => {
  const { ledger, open, timed, warmUpMs, measureMs } = trial;
  return withClient(open({ concurrency: CONCURRENCY, handle: ledger.handle }), async (client) => {
    await repeat(CALLERS, during(warmUpMs), () => enqueueOne(client, ledger));
    await finish(trial);
    return timed(async () => {
      const [skipped, startedAt] = [ledger.issued, now()];
      await repeat(CALLERS, during(measureMs), () => enqueueOne(client, ledger));
      return rateUntilEmpty(trial, skipped, startedAt);
    });
  });
};

const latency: Workload = (trial) => {
  const { ledger, open, timed, warmUpMs, measureMs } = trial;
  return withClient(open({ concurrency: 1, handle: ledger.handle }), async (client) => {
    async function sampleFor(ms: number): Promise<number[]> {
      const waits: number[] = [];
      await repeat(1, during(ms), async () => {
        ledger.resetClock();
        const calledAt = now();
        await Promise.all([enqueueOne(client, ledger), ledger.expect()]);
        const wait = ledger.firstRunAt - calledAt;
        waits.push(wait);
        // Time to settle the job and look for another, so that the next one meets an idle queue.
        await sleep(Math.min(5 + wait, 50));
      });
      return waits;
    }
    await sampleFor(warmUpMs);
    const waits = await timed(() => sampleFor(measureMs));
    await finish(trial);
    return { value: median(waits) };
  });
};

const latencyWithVacuumBlocked: Workload = async (trial) => {
  const { url, ledger, open, discardWaiting } = trial;
  const snapshotHolder = await connectPostgres(url);
  await snapshotHolder.query('begin isolation level repeatable read; select 1');
  await withClient(open(undefined, 'bulk'), (client) => fill(client, ledger, DEAD_ROWS));
  await trial.probe.analyze?.();
  if (discardWaiting) {
    await discardWaiting();
    for (let serial = 0; serial < DEAD_ROWS; serial++) ledger.record(serial);
  } else {
    await withClient(open({ concurrency: CONCURRENCY, handle: ledger.handle }, 'drain-24'), () => finish(trial));
  }
  return latency(trial).finally(() => snapshotHolder.end());
};

export const measure: Record<WorkloadName, Workload> = {
  'drain-24': drain(CONCURRENCY),
  'drain-1': drain(1),
  bulk: enqueue(1, (client, ledger) => client.enqueueMany(ledger.issueMany(BULK_SIZE))),
  'enqueue-64': enqueue(CALLERS, enqueueOne),
  flow,
  'enqueue-1': enqueue(1, enqueueOne),
  latency,
  'blocked-vacuum': latencyWithVacuumBlocked,
};
