import { createQueue, QueueJob, QueueWorker, queueOptionsFromEnv, RetryLater } from '@fluojs/queue/standalone';
import { createTestQueue } from '@fluojs/queue/testing';
import { embeddedDriver, postgresDriver } from '@fluojs/queue-db';
import { describe, expect, it, onTestFinished } from 'vitest';

class Report {}

function workerOf(jobType, options?) {
  @QueueWorker(jobType, options)
  class ReportWorker {
    handle() {}
  }
  return new ReportWorker();
}

function testQueue(options) {
  const jobs = createTestQueue(options);
  onTestFinished(() => jobs.stop());
  return jobs;
}

describe('a bad option names itself, its rule and its value', () => {
  it.each([
    [{ attempts: 0 }, /ReportWorker: attempts must be an integer from 1 to \d+, but got 0/],
    [{ concurrency: '4' }, /concurrency must be an integer.*got '4'/],
    [{ backoff: { type: 'linear' } }, /ReportWorker: backoff.type must be 'fixed' or 'exponential', but got 'linear'/],
    [{ backoff: { delay: 5 } }, /unknown option 'backoff.delay'; the options are type, delayMs/],
    [{ jobName: 'a:b' }, /ReportWorker: jobName must be a name.*without ':'.*got 'a:b'/],
    [{ priority: 101 }, /priority must be an integer from -100 to 100/],
    [{ rateLimiter: { max: 5 } }, /rateLimiter.duration must be.*got undefined/],
    [{ schedule: { cron: 'every day' } }, /schedule.cron must be a cron expression/],
    [{ schedule: { cron: '5/15 * * * *' } }, /a step only after \* or a range/],
    [{ schedule: { cron: '0 0 31 2 *' } }, /schedule.cron must be a cron expression/],
    [{ schedule: { cron: '* * * * *', timezone: 'Mars/Olympus' } }, /schedule.timezone must be an IANA time zone/],
    [{ schema: {} }, /schema must be a Standard Schema/],
    [{ retries: 3 }, /unknown option 'retries'/],
  ])('on a worker: %o', (options, message) => {
    expect(() => workerOf(Report, options)).toThrow(message);
  });

  it.each([
    [{ delayMs: -1 }, /delayMs must be a number from 0/],
    [{ runAt: '2031-01-01' }, /runAt must be a valid Date/],
    [{ runAt: new Date(Number.NaN) }, /runAt must be a valid Date/],
    [{ uniqueKey: '' }, /uniqueKey must be a string of 1 to 500/],
    [{ delayMs: 1, runAt: new Date() }, /delayMs and runAt exclude each other/],
    [{ debounce: { key: 'k', ms: 1 }, uniqueKey: 'k' }, /debounce and uniqueKey exclude/],
    [{ debounce: { key: 'k', ms: 1 }, delayMs: 0 }, /debounce and delayMs exclude/],
    [{ debounce: { key: 'k', ms: 1 }, runAt: new Date() }, /debounce and runAt exclude/],
    [{ transaction: {} }, /transaction must be a Kysely transaction or a pg client/],
    [{ delay: 5 }, /unknown option 'delay'/],
  ])('on enqueue: %o', async (options, message) => {
    const jobs = testQueue({ workers: [workerOf(Report)] });

    await expect(jobs.queue.enqueue(new Report(), options)).rejects.toThrow(message);
    expect(jobs.enqueued()).toEqual([]);
  });

  it.each([
    [() => createQueue({ driver: 'redis' }), /driver must be 'auto' or 'bullmq' or 'database', but got 'redis'/],
    [() => createQueue({ workers: [Report] }), /a worker instance/],
    [() => createQueue({ leaseMs: 5 }), /leaseMs must be an integer from 100/],
    [
      () => postgresDriver({ connectionString: undefined }),
      /give one of connectionString, pool and kysely, but got none/,
    ],
    [() => postgresDriver({ connectionString: 'postgres://h', schema: 'a"b' }), /schema must be a name/],
    [() => embeddedDriver({}), /either dataDir or memory/],
    [() => new RetryLater(Number.NaN), /delayMs must be a number/],
    [() => createQueue({}).on('complete', () => {}), /event must be 'completed' or/],
  ])('elsewhere: %s', (call, message) => {
    expect(call).toThrow(message);
  });

  it.each([
    [() => createQueue({ redis: 'http://user:hunter2@host' })],
    [() => createQueue({ database: 'postgres://user:hunter2@host' })],
    [() => createQueue('redis://user:hunter2@host')],
    [() => postgresDriver({ connectionString: 'mysql://user:hunter2@host' })],
    [() => queueOptionsFromEnv({ REDIS_URL: 'user:hunter2@host' })],
  ])('but never a password: %s', (call) => {
    expect(call).toThrow(
      expect.objectContaining({ code: 'INVALID_OPTION', message: expect.not.stringContaining('hunter2') }),
    );
  });
});

describe('the start is refused', () => {
  class Other {}
  class Ab {}
  class NeedsArguments {
    constructor(readonly id: string) {}
  }
  @QueueWorker(Report)
  class NoHandle {}

  it.each([
    ['without handle', () => [new NoHandle()], /NoHandle has no handle\(job\) method/],
    ['without a decorator', () => [new Other()], /Other is listed as a worker but has no @QueueWorker/],
    ['for two workers of one class', () => [workerOf(Report), workerOf(Report)], /both handle the job 'Report'/],
    ['for two classes of one name', () => [workerOf(Report), workerOf(Other, { jobName: 'Report' })], /both handle/],
    ['for a minified name', () => [workerOf(Ab)], /ReportWorker: the job class name 'Ab' looks minified/],
    [
      'for workers that disagree about their queue',
      () => [workerOf(Report, { queue: 'q', concurrency: 2 }), workerOf(Other, { queue: 'q', concurrency: 3 })],
      /share the queue 'q' but set different values for concurrency/,
    ],
    [
      'for a schedule that cannot make its job',
      () => [workerOf(NeedsArguments, { schedule: { cron: '@daily' } })],
      /needs schedule.job/,
    ],
  ])('%s', async (_, workers, message) => {
    const queue = createQueue({ workers: workers() });

    await expect(queue.start()).rejects.toThrow(message);
    expect(queue.createPlatformStatusSnapshot().details).toMatchObject({
      lifecycleState: 'failed',
      workerStartFailures: 1,
    });
  });

  it('for a queue in runWorkers that has no worker', async () => {
    await expect(createQueue({ workers: [workerOf(Report)], runWorkers: ['Reprot'] }).start()).rejects.toThrow(
      "names the queue 'Reprot', which has no worker; those that do: Report",
    );
  });

  it('with no store, listing the three ways to give one', async () => {
    await expect(createQueue({}).start()).rejects.toThrow(/RedisModule.*postgresDriver.*embeddedDriver/);
    expect(await createQueue({}).health()).toMatchObject({ healthy: false });
  });
});

it('takes each job option from the call, then the class, then the module', async () => {
  @QueueJob({ jobName: 'invoice', queue: 'billing', priority: 5 })
  class Invoice {}
  const jobs = testQueue({ defaultAttempts: 7, workers: [workerOf(Report, { attempts: 2 })] });

  await jobs.queue.enqueueMany([new Invoice(), new Report()]);
  await jobs.queue.enqueue(new Invoice(), { attempts: 9, priority: 0 });
  await jobs.queue.port.enqueue('mail', 'otp', {});

  expect(jobs.enqueued()).toMatchObject([
    { queue: 'billing', jobName: 'invoice', priority: 5, attempts: 7 },
    { queue: 'Report', jobName: 'Report', priority: 0, attempts: 2 },
    { priority: 0, attempts: 9 },
    { queue: 'mail', jobName: 'otp', attempts: 7 },
  ]);
  expect(() => workerOf(Invoice, { attempts: 1 })).toThrow('attempts must go on the @QueueJob of Invoice');
});

it('reads the three variables, and treats empty ones as unset', () => {
  const database = (url) => `driver for ${url}`;
  const env = { QUEUE_DRIVER: 'database', REDIS_URL: ' redis://r ', DATABASE_URL: 'postgres://p' };

  expect(queueOptionsFromEnv(env, { database })).toEqual({
    driver: 'database',
    redis: 'redis://r',
    database: 'driver for postgres://p',
  });
  expect(queueOptionsFromEnv({ QUEUE_DRIVER: '', REDIS_URL: ' ', DATABASE_URL: '' }, { database })).toEqual({});
  expect(() => queueOptionsFromEnv({ QUEUE_DRIVER: 'pg' })).toThrow(/QUEUE_DRIVER must be.*got 'pg'/);
});

it('names the compiler setting when a decorator is called the legacy way', () => {
  class Legacy {}
  for (const decorate of [QueueJob(), QueueWorker(Legacy)]) {
    expect(() => decorate(Legacy)).toThrow(
      /Legacy is compiled with legacy decorators; turn off experimentalDecorators/,
    );
  }
});

it('refuses a Redis URL whose path is no database number, without showing its password', async () => {
  const error = await createQueue({ redis: 'redis://:secret@127.0.0.1:1/jobs' })
    .start()
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'INVALID_OPTION', message: expect.stringContaining('database number') });
  expect(error.message).not.toContain('secret');
});
