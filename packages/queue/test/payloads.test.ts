import { createQueue, QueueJob } from '@fluojs/queue/standalone';
import { createTestQueue } from '@fluojs/queue/testing';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';

@QueueJob()
class Parcel {
  constructor(readonly value: unknown) {}
}

function setup(options = {}) {
  const jobs = createTestQueue(options);
  onTestFinished(() => jobs.stop());
  const roundTrip = async (value) => {
    await jobs.queue.enqueue(new Parcel(value));
    return jobs.enqueued(Parcel).at(-1).job.value;
  };
  return { jobs, roundTrip };
}

const anyText = fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map((unit) => String.fromCharCode(unit)) });

const { storable } = fc.letrec((tie) => ({
  storable: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(anyText, fc.boolean(), fc.constant(null), fc.date({ noInvalidDate: true })),
    fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
    fc.array(tie('storable'), { maxLength: 4 }),
    fc.dictionary(fc.oneof(anyText, fc.constantFrom('__proto__', 'constructor', '0')), tie('storable'), {
      maxKeys: 4,
      noNullPrototype: true,
    }),
  ),
}));

it('gives back any mix of text, numbers, dates, arrays and objects', async () => {
  const { roundTrip } = setup();
  const sameAfterStorage = async (value) => {
    const back = await roundTrip(value);
    expect(back).toEqual(value);
    expect(JSON.stringify(back)).toBe(JSON.stringify(value));
  };
  await fc.assert(fc.asyncProperty(storable, sameAfterStorage), { seed: 2027, numRuns: 200 });
});

it('stores toJSON results, leaves out undefined properties, and allows one object twice', async () => {
  const twice = { at: new Date(1) };
  const value = {
    url: new URL('https://example.com/a'),
    gone: undefined,
    pair: [twice, twice],
    wrapped: { toJSON: () => twice },
  };

  expect(await setup().roundTrip(value)).toStrictEqual({
    url: 'https://example.com/a',
    pair: [twice, twice],
    wrapped: twice,
  });
});

const cycle = { inner: {} };
cycle.inner.back = cycle;

it.each([
  ['a Map', { index: new Map() }, 'payload.value.index', 'Map'],
  ['a Set', [0, new Set()], 'payload.value[1]', 'Set'],
  ['a Buffer', { 'odd key': Buffer.from('x') }, 'payload.value["odd key"]', 'Buffer'],
  ['a typed array', new Float32Array(1), 'payload.value', 'Float32Array'],
  ['an Error', new TypeError('x'), 'payload.value', 'TypeError'],
  ['a RegExp', /x/, 'payload.value', 'RegExp'],
  ['a promise that was not awaited', Promise.resolve(), 'payload.value', 'Promise'],
  ['a BigInt', 1n, 'payload.value', 'bigint'],
  ['NaN', { price: Number.NaN }, 'payload.value.price', 'NaN'],
  ['Infinity', -1 / 0, 'payload.value', '-Infinity'],
  ['a function', () => {}, 'payload.value', 'function'],
  ['a symbol', Symbol('x'), 'payload.value', 'symbol'],
  ['undefined in an array', [undefined], 'payload.value[0]', 'undefined'],
  ['an invalid Date', new Date(Number.NaN), 'payload.value', 'invalid Date'],
  ['a Map behind toJSON', { toJSON: () => new Map() }, 'payload.value', 'Map'],
  ['a cycle', cycle, 'payload.value.inner.back', 'cycle'],
])('refuses %s, with its path, and stores no job of the call', async (_, value, path, word) => {
  const { jobs } = setup();

  await expect(jobs.queue.enqueueMany([new Parcel('fine'), new Parcel(value)])).rejects.toMatchObject({
    code: 'INVALID_PAYLOAD',
    path,
    message: expect.stringContaining(word),
  });
  expect(jobs.enqueued()).toEqual([]);
});

it('allows 256 levels and refuses more', async () => {
  const { roundTrip } = setup();
  const nested = (levels) => Array.from({ length: levels }).reduce((inner) => [inner], 0);

  expect(await roundTrip(nested(255))).toEqual(nested(255));
  await expect(roundTrip(nested(256))).rejects.toThrow('nested deeper than 256');
  await expect(roundTrip(nested(100_000))).rejects.toThrow('nested deeper than 256');
});

it('counts maxPayloadBytes in bytes, and refuses a payload that would explode without building it', async () => {
  const { roundTrip } = setup({ maxPayloadBytes: 42 });
  const doubling = Array.from({ length: 200 }).reduce((inner) => [inner, inner], 'x');

  expect(await roundTrip('한'.repeat(10))).toHaveLength(10);
  await expect(roundTrip(`${'한'.repeat(10)}x`)).rejects.toThrow('larger than maxPayloadBytes (42)');
  await expect(roundTrip(doubling)).rejects.toThrow('larger than maxPayloadBytes');
});

it.each([[null], ['text'], [[new Parcel(1)]], [Parcel], [{ id: 1 }]])('refuses %o as a job', async (job) => {
  await expect(createQueue({}).enqueue(job)).rejects.toThrow('must be an instance of a job class');
});

it('blames the name, not the data, when it is called with both', async () => {
  await expect(createQueue({}).enqueue('parcel', { id: 1 })).rejects.toThrow(/instance of a job class.*QueuePort/);
});

it('refuses a class that it does not know', async () => {
  class Stranger {}

  await expect(setup().jobs.queue.enqueue(new Stranger())).rejects.toMatchObject({
    code: 'UNKNOWN_JOB',
    message: expect.stringContaining('@QueueWorker(Stranger)'),
  });
});
