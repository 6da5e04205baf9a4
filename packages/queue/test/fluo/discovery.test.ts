import { Inject, Scope } from '@fluojs/core';
import { QueueWorker } from '@fluojs/queue';
import { describe, expect, it } from 'vitest';
import { bootQueue, moduleOf, resultOf, stores } from './support.js';

class Greet {}

@QueueWorker(Greet)
class Greeter {
  greeting = 'hello';

  handle() {
    return this.greeting;
  }
}

const discovered = (queue) => queue.createPlatformStatusSnapshot().details.workersDiscovered;

describe.each(stores)('worker discovery on $driver', ({ fresh }) => {
  it.each([
    ['a class provider', { providers: [Greeter] }],
    ['useClass', { providers: [{ provide: 'W', useClass: Greeter }] }],
    ['useFactory', { providers: [{ provide: 'W', useFactory: async () => new Greeter() }] }],
    ['useValue', { providers: [{ provide: 'W', useValue: new Greeter() }] }],
    ['a controller', { controllers: [Greeter] }],
    ['a module that exports nothing', { imports: [moduleOf({ imports: [moduleOf({ providers: [Greeter] })] })] }],
    ['a provider and its alias', { providers: [Greeter, { provide: 'W', useExisting: Greeter }] }],
    ['two tokens of one instance', { providers: [Greeter, { provide: 'W', inject: [Greeter], useFactory: (w) => w }] }],
    [
      'a multi provider',
      {
        providers: [
          { provide: 'W', useClass: Greeter, multi: true },
          { provide: 'W', useValue: 'no worker', multi: true },
        ],
      },
    ],
  ])('finds one worker in %s', async (_, root) => {
    const { queue } = await bootQueue(fresh(), root);
    expect(await resultOf(queue, new Greet())).toBe('hello');
    expect(discovered(queue)).toBe(1);
  });

  it('finds workers when fluo caches the module graph', async () => {
    const { queue } = await bootQueue(fresh(), { providers: [Greeter] }, { moduleGraphCache: true });
    expect(await resultOf(queue, new Greet())).toBe('hello');
  });

  it('gives a worker its dependencies', async () => {
    @QueueWorker(Greet)
    @Inject('NAME')
    class NamedGreeter {
      constructor(private readonly name: string) {}
      handle = () => `hello, ${this.name}`;
    }
    const { queue } = await bootQueue(fresh(), { providers: [NamedGreeter, { provide: 'NAME', useValue: 'world' }] });
    expect(await resultOf(queue, new Greet())).toBe('hello, world');
  });

  it.each(['request', 'transient'])('skips a %s-scoped worker, with a warning', async (scope) => {
    @QueueWorker(Greet)
    @Scope(scope)
    class ScopedGreeter {
      handle() {}
    }
    const { queue, logs } = await bootQueue(fresh(), {
      providers: [ScopedGreeter, { provide: 'W', useClass: Greeter, scope }],
    });
    expect(discovered(queue)).toBe(0);
    expect(logs.filter((line) => line.includes('Skipping'))).toEqual([
      expect.stringMatching(`^warn: .*ScopedGreeter.*${scope}`),
      expect.stringMatching(`^warn: .* Greeter.*${scope}`),
    ]);
  });

  it('leaves alone a worker that no module lists, and builds no other controller', async () => {
    class Untouched {
      constructor() {
        throw new Error('constructed');
      }
    }
    const { queue } = await bootQueue(fresh(), { controllers: [Untouched] });
    expect(discovered(queue)).toBe(0);
    await expect(queue.enqueue(new Greet())).rejects.toMatchObject({ code: 'UNKNOWN_JOB' });
  });

  it('runs the provider that a later module puts in its place', async () => {
    @QueueWorker(Greet)
    class Replacement {
      handle = () => 'replaced';
    }
    const { queue } = await bootQueue(fresh(), {
      imports: [moduleOf({ providers: [Greeter] })],
      providers: [{ provide: Greeter, useClass: Replacement }],
    });
    expect(await resultOf(queue, new Greet())).toBe('replaced');
  });

  it('runs an undecorated test double that overrides the worker', async () => {
    const double = { greeting: 'doubled', handle: Greeter.prototype.handle };
    const providers = [{ provide: Greeter, useValue: double }];
    const { queue } = await bootQueue(fresh(), { providers: [Greeter] }, { providers });
    expect(await resultOf(queue, new Greet())).toBe('doubled');
  });

  describe('refuses to boot, naming the class, with', () => {
    it('a worker that has no handle', async () => {
      @QueueWorker(Greet)
      class Handless {}
      await expect(bootQueue(fresh(), { providers: [Handless] })).rejects.toThrow(/Handless.*handle/);
    });

    it('two workers for one job', async () => {
      @QueueWorker(Greet)
      class Rival {
        handle() {}
      }
      await expect(bootQueue(fresh(), { providers: [Greeter, Rival] })).rejects.toThrow(
        /Greeter.*Rival|Rival.*Greeter/,
      );
    });

    it.each([
      ['a minified job class', class e {}, {}, /minified/],
      ['an unknown backoff type', Greet, { backoff: { type: 'linear' } }, /backoff\.type.*linear/],
      ['a colon in a job name', Greet, { jobName: 'mail:send' }, /jobName.*mail:send/],
    ])('%s', async (_, jobType, options, cause) => {
      const failure = await (async () => {
        @QueueWorker(jobType, options)
        class Misconfigured {
          handle() {}
        }
        await bootQueue(fresh(), { providers: [Misconfigured] });
      })().catch((error) => error);
      expect(failure.message).toMatch(cause);
      expect(failure.message).toContain('Misconfigured');
    });
  });
});
