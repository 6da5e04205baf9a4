import { Inject } from '@fluojs/core';
import {
  getQueueLifecycleServiceToken,
  getQueueToken,
  QUEUE,
  QueueLifecycleService,
  QueueModule,
  QueuePort,
  QueueProcessorRegistry,
  QueueWorker,
} from '@fluojs/queue';
import { describe, expect, it } from 'vitest';
import { boot, bootQueue, freshDatabase, moduleOf, resultOf, stores } from './support.js';

class SendMail {}
class SendText {}

function workerFor(jobType, result = jobType.name) {
  @QueueWorker(jobType)
  class FeatureWorker {
    handle = () => result;
  }
  return FeatureWorker;
}

const feature = (options, ...providers) =>
  moduleOf({ imports: [QueueModule.forRoot({ global: false, ...options })], providers });

describe('tokens', () => {
  it('are the default ones when there is no scope', () => {
    expect(getQueueToken()).toBe(QUEUE);
    expect(getQueueLifecycleServiceToken()).toBe(QueueLifecycleService);
  });

  it.each([getQueueToken, getQueueLifecycleServiceToken])('come from the trimmed scope in %o', (tokenOf) => {
    expect(tokenOf(' mail ')).toBe(tokenOf('mail'));
    expect(new Set([tokenOf('mail'), tokenOf('text'), tokenOf('default'), tokenOf()]).size).toBe(4);
    expect(() => tokenOf(' ')).toThrow(/scope must be a non-empty string/);
  });
});

describe('module options', () => {
  it.each([
    [{ scope: '  ' }, /scope must be a non-empty string/],
    [{ global: 'yes' }, /global must be true or false, but got 'yes'/],
    [{ clientName: '' }, /clientName must be/],
    [{ healthRoute: 'health/*' }, /healthRoute must be/],
    [{ defaultAttempts: 0 }, /defaultAttempts must be/],
    [{ atempts: 3 }, /unknown option 'atempts'/],
  ])('%o is refused at once', (options, message) => {
    expect(() => QueueModule.forRoot(options)).toThrow(message);
  });

  it('forRootAsync needs a factory', () => {
    expect(() => QueueModule.forRootAsync({})).toThrow(/useFactory must be a function/);
  });

  it.each([
    [() => ({ leaseMs: -1 }), /leaseMs must be/],
    [() => ({ scope: 'late' }), /unknown option .*scope/],
    [() => undefined, /useFactory\(\) must be an object/],
    [() => Promise.reject(new Error('no settings')), /no settings/],
  ])('a factory that gives no valid options fails the boot (%#)', async (useFactory, message) => {
    await expect(boot({ imports: [QueueModule.forRootAsync({ useFactory })] })).rejects.toThrow(message);
  });
});

describe('visibility', () => {
  const consumerOf = (token) => {
    @Inject(token)
    class Consumer {}
    return moduleOf({ providers: [Consumer] });
  };
  const defaultTokens = [QUEUE, QueueLifecycleService, QueuePort, QueueProcessorRegistry];

  it('is global by default, and the facade can neither start nor stop the queue', async () => {
    const { app } = await bootQueue(stores[0].fresh(), { imports: defaultTokens.map(consumerOf) });
    const facade = await app.get(QUEUE);
    expect(await facade.health()).toMatchObject({ healthy: true });
    for (const name of ['start', 'stop', 'createPlatformStatusSnapshot']) expect(name in facade).toBe(false);
  });

  it('ends at the importing module with global: false', async () => {
    const imports = [feature({ database: freshDatabase() }), consumerOf(QUEUE)];
    await expect(boot({ imports })).rejects.toMatchObject({ name: 'ModuleVisibilityError' });
  });

  it('covers only the scoped tokens of a scoped registration', async () => {
    const queueModule = QueueModule.forRootAsync({
      scope: ' mail ',
      useFactory: () => ({ database: freshDatabase() }),
    });
    const { app } = await boot({ imports: [queueModule, consumerOf(getQueueToken('mail'))] });
    expect(defaultTokens.filter((token) => app.container.has(token))).toEqual([]);
  });
});

describe.each(stores)('registrations on $driver', ({ fresh }) => {
  it('work only the jobs of their own feature module', async () => {
    const { imports, options } = fresh();
    const { app } = await boot({
      imports: [
        ...imports,
        feature({ ...options, scope: 'mail' }, workerFor(SendMail)),
        feature({ ...options, scope: 'text' }, workerFor(SendText)),
      ],
    });
    const [mail, text] = [await app.get(getQueueToken('mail')), await app.get(getQueueToken('text'))];
    expect(await resultOf(mail, new SendMail())).toBe('SendMail');
    expect(await resultOf(text, new SendText())).toBe('SendText');
    await expect(mail.enqueue(new SendText())).rejects.toMatchObject({ code: 'UNKNOWN_JOB' });
  });

  it('reach workers through re-exports, and warn of those they do not reach', async () => {
    const { imports, options } = fresh();
    const shared = moduleOf({ imports: [QueueModule.forRoot({ ...options, global: false })], exports: [QUEUE] });
    const { app, logs } = await boot({
      imports: [...imports, moduleOf({ imports: [shared], providers: [workerFor(SendMail)] })],
      providers: [workerFor(SendText)],
    });
    const queue = await app.get(QUEUE);
    expect(await resultOf(queue, new SendMail())).toBe('SendMail');
    await expect(queue.enqueue(new SendText())).rejects.toMatchObject({ code: 'UNKNOWN_JOB' });
    expect(logs.filter((line) => line.includes('Skipping'))).toEqual([expect.stringMatching(/does not import/)]);
  });

  it('may be imported by several modules', async () => {
    const { imports, options } = fresh();
    const queueModule = QueueModule.forRoot({ ...options, global: false });
    const features = [SendMail, SendText].map((job) =>
      moduleOf({ imports: [queueModule], providers: [workerFor(job)] }),
    );
    const { app } = await boot({ imports: [...imports, ...features] });
    expect((await app.get(QueueLifecycleService)).createPlatformStatusSnapshot().details.workersDiscovered).toBe(2);
  });

  it.each([
    [undefined, undefined, /Duplicate.*default scope/],
    ['jobs', ' jobs ', /Duplicate.*scope 'jobs'/],
  ])('fail the boot with the scopes %o and %o', async (one, other, message) => {
    const { imports, options } = fresh();
    const features = [one, other].map((scope) => feature({ ...options, scope }));
    await expect(boot({ imports: [...imports, ...features] })).rejects.toThrow(message);
  });

  it('fail the boot when two work one queue on one store', async () => {
    const { imports, options } = fresh();
    const features = ['one', 'other'].map((scope) => feature({ ...options, scope }, workerFor(SendMail)));
    await expect(boot({ imports: [...imports, ...features] })).rejects.toThrow(/'SendMail'.*'one'.*'other'/);
  });

  it('may share a queue when only one works it', async () => {
    const { imports, options } = fresh();
    const producer = feature({ ...options, scope: 'producer', runWorkers: false }, workerFor(SendMail));
    const consumer = feature({ ...options, scope: 'consumer' }, workerFor(SendMail));
    const { app } = await boot({ imports: [...imports, producer, consumer] });
    expect(await resultOf(await app.get(getQueueToken('consumer')), new SendMail())).toBe('SendMail');
  });

  it('may use one queue name on separate stores', async () => {
    const features = ['one', 'other'].map((scope) =>
      feature({ ...fresh().options, scope }, workerFor(SendMail, scope)),
    );
    const { app } = await boot({ imports: [...fresh().imports, ...features] });
    for (const scope of ['one', 'other']) {
      expect(await resultOf(await app.get(getQueueToken(scope)), new SendMail())).toBe(scope);
    }
  });
});
