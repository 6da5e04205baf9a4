import fc from 'fast-check';
import { expect, it } from 'vitest';
import { countsOf, defineWork, eventually, NONE, type StoreUnderTest } from './harness.js';

const operation = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      kind: fc.constant('enqueue'),
      fails: fc.boolean(),
      priority: fc.integer({ min: -1, max: 1 }),
      uniqueKey: fc.constantFrom(undefined, undefined, 'a', 'b'),
      delayMs: fc.constantFrom(0, 0, 0, 3600_000),
    }),
  },
  fc.record({ kind: fc.constantFrom('cancel', 'replay', 'discard'), pick: fc.nat() }),
  fc.record({ kind: fc.constant('work') }),
);

/** Random operations on the real queue and on a plain list of jobs, which must agree after every step. */
export function model(store: StoreUnderTest) {
  async function check(operations) {
    const ran = [];
    const { Job, worker, jobName } = defineWork((fails, { id }) => {
      ran.push(id);
      if (fails) throw new Error('no');
    });
    const queue = store.create({ workers: [worker] });
    const everIssued = [];
    let jobs = [];
    const inState = (state) => jobs.filter((job) => job.state === state);
    const inLine = () => inState('waiting').sort((one, other) => one.priority - other.priority);
    const counts = () => Object.fromEntries(Object.keys(NONE).map((state) => [state, inState(state).length]));

    const steps = {
      async enqueue({ kind, fails, ...options }) {
        const id = await queue.enqueue(new Job(fails), options);
        const holder = options.uniqueKey && jobs.find((job) => job.uniqueKey === options.uniqueKey);
        if (holder) return expect(id).toBe(holder.id);
        expect(everIssued).not.toContain(id);
        everIssued.push(id);
        jobs.push({ id, fails, ...options, state: options.delayMs ? 'delayed' : 'waiting' });
      },
      async cancel(_, id, job) {
        const unfinished = job !== undefined && job.state !== 'dead';
        expect(await queue.cancel(Job, id)).toBe(unfinished);
        if (unfinished) jobs = jobs.filter((other) => other !== job);
      },
      async discard(_, id, job) {
        expect(await queue.discardDeadLetters(jobName, { ids: [id] })).toBe(Number(job?.state === 'dead'));
        if (job?.state === 'dead') jobs = jobs.filter((other) => other !== job);
      },
      async replay(_, id, job) {
        expect(await queue.replayDeadLetters(jobName, { ids: [id] })).toBe(Number(job?.state === 'dead'));
        // A replayed job is promised no particular place in line.
        if (job?.state === 'dead') Object.assign(job, { state: 'waiting', replayed: true });
      },
      async work() {
        const line = inLine();
        for (const job of line) Object.assign(job, { state: 'dead', uniqueKey: undefined });
        jobs = jobs.filter((job) => job.state !== 'dead' || job.fails);
        const working = await store.start({ workers: [worker] });
        await eventually(() => countsOf(working, jobName)).toEqual(counts());
        await working.stop();
        const started = ran.splice(0);
        expect(started.toSorted()).toEqual(line.map(({ id }) => id).sort());
        const firstAttempts = line.filter(({ replayed }) => !replayed).map(({ id }) => id);
        expect(started.filter((id) => firstAttempts.includes(id))).toEqual(firstAttempts);
      },
    };

    for (const step of [...operations, { kind: 'work' }]) {
      const id = everIssued[step.pick % everIssued.length] ?? 'none';
      await steps[step.kind](
        step,
        id,
        jobs.find((job) => job.id === id),
      );
      expect((await countsOf(queue, jobName)) ?? NONE).toEqual(counts());
    }
    const { records } = await queue.inspectDeadLetters(jobName);
    expect(records.map(({ jobId }) => jobId).sort()).toEqual(inState('dead').map(({ id }) => id));
    await queue.stop();
  }

  it('agrees with a simple model over random operations', async () => {
    const sequences = fc.array(operation, { minLength: 15, maxLength: 30 });
    await fc.assert(fc.asyncProperty(sequences, check), { seed: 2027, numRuns: 6, endOnFailure: true });
  });
}
