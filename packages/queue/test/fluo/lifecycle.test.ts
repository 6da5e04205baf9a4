import { Inject } from '@fluojs/core';
import { QueueLifecycleService, QueueModule, QueueWorker, queuePlatformComponent } from '@fluojs/queue';
import { describe, expect, it } from 'vitest';
import { boot, bootQueue, eventually, gate, moduleOf, nextEvents, statusOf, stores } from './support.js';

class Step {}

function workerThat(handle) {
  @QueueWorker(Step)
  class StepWorker {
    handle = handle;
  }
  return StepWorker;
}

/** A provider whose hooks are those that `hooksFor` returns when given the queue. */
const hooks = (hooksFor) => ({ provide: Symbol('hooks'), inject: [QueueLifecycleService], useFactory: hooksFor });

/** A worker that reports each start and then waits to be released. */
function heldWorker() {
  const [started, release] = [gate(), gate()];
  const signals = [];
  const provider = workerThat((_, { signal }) => {
    signals.push(signal);
    started.open();
    return release.opened;
  });
  return { provider, signals, started: started.opened, release: release.open };
}

describe.each(stores)('on $driver', ({ fresh }) => {
  describe('booting', () => {
    it('goes from idle through starting to ready', async () => {
      const seen = [];
      @QueueWorker(Step)
      @Inject(QueueLifecycleService)
      class BuiltDuringStart {
        constructor(queue) {
          seen.push(statusOf(queue));
        }
        handle() {}
      }
      const observer = hooks((queue) => ({
        async onModuleInit() {
          expect(await queue.inspectDeadLetters('Step')).toEqual({ records: [], malformedRecordCount: 0 });
          seen.push(statusOf(queue));
        },
        onApplicationBootstrap: () => seen.push(statusOf(queue)),
      }));
      const { queue } = await bootQueue(fresh(), { providers: [observer], controllers: [BuiltDuringStart] });
      expect(seen).toEqual([
        'idle, not-ready, unhealthy',
        'starting, degraded, degraded',
        expect.stringMatching(/^started, degraded/),
      ]);
      await eventually(() => expect(statusOf(queue)).toBe('started, ready, healthy'));
      expect(queue.createPlatformStatusSnapshot()).toMatchObject({
        readiness: { critical: true },
        ownership: { ownsResources: true, externallyManaged: false },
        details: {
          workersDiscovered: 1,
          workersReady: 1,
          pendingDeadLetterWrites: 0,
          deadLetterDrainTimeoutMs: 5000,
          workerShutdownTimeoutMs: 30_000,
          workerStartFailures: 0,
        },
      });
    });

    it('accepts jobs from bootstrap hooks on either side of it, and runs them only after the last hook', async () => {
      const { imports, options } = fresh();
      const order = [];
      const enqueuer = () => hooks((queue) => ({ onApplicationBootstrap: () => queue.enqueue(new Step()) }));
      const lastHook = hooks((queue) => ({
        async onApplicationBootstrap() {
          expect((await queue.listJobs(Step)).jobs).toHaveLength(2);
          order.push('last hook');
        },
      }));
      const Worker = workerThat(() => order.push('job'));
      await boot({
        imports: [...imports, moduleOf({ providers: [enqueuer()] }), QueueModule.forRoot(options)],
        providers: [{ provide: 'W', useFactory: () => new Worker() }, enqueuer(), lastHook],
      });
      await eventually(() => expect(order).toEqual(['last hook', 'job', 'job']));
    });

    it('runs no job and stops when a later hook fails the boot', async () => {
      const held = heldWorker();
      let service: QueueLifecycleService;
      const saboteur = hooks((queue) => ({
        async onApplicationBootstrap() {
          service = queue;
          await queue.enqueue(new Step());
          throw new Error('a later hook failed');
        },
      }));
      await expect(bootQueue(fresh(), { providers: [held.provider, saboteur] })).rejects.toThrow('a later hook failed');
      expect(held.signals).toEqual([]);
      expect(statusOf(service)).toBe('stopped, not-ready, unhealthy');
    });

    it('reports a worker that cannot start, and still reads dead letters', async () => {
      @QueueWorker(Step)
      class Handless {}
      const seen = gate();
      const observer = hooks((queue) => ({
        async onModuleInit() {
          await queue.start().catch(() => {});
          const { details } = queue.createPlatformStatusSnapshot();
          seen.open({ status: statusOf(queue), details, inspection: await queue.inspectDeadLetters('Step') });
        },
      }));
      await expect(bootQueue(fresh(), { providers: [Handless, observer] })).rejects.toThrow('Handless');
      expect(await seen.opened).toMatchObject({
        status: 'failed, not-ready, unhealthy',
        details: { workerStartFailures: 1, lastWorkerStartFailure: expect.stringContaining('Handless') },
        inspection: { records: [] },
      });
    });
  });

  describe('closing', () => {
    it('refuses jobs and stops claiming before any destroy hook, then lets the running job finish', async () => {
      const held = heldWorker();
      const inHook = gate();
      const observer = hooks((queue) => ({
        async onModuleDestroy() {
          inHook.open({ status: statusOf(queue), refusal: await queue.enqueue(new Step()).catch((error) => error) });
          held.release();
        },
      }));
      const { app, queue } = await bootQueue(fresh(), { providers: [held.provider, observer] });
      const completed = nextEvents(queue, 'completed');
      await queue.enqueueMany([new Step(), new Step()]);
      await held.started;
      await app.close();

      expect(await inHook.opened).toMatchObject({
        status: 'stopping, not-ready, degraded',
        refusal: { code: 'QUEUE_STOPPED' },
      });
      await completed;
      expect(held.signals.map((signal) => signal.aborted)).toEqual([false]);
      await expect(queue.inspectDeadLetters('Step')).rejects.toMatchObject({ code: 'QUEUE_STOPPED' });
      expect(statusOf(queue)).toBe('stopped, not-ready, unhealthy');
    });

    it('gives a stuck job to the next application when its time is up', async () => {
      const { imports, options } = fresh();
      const stuck = heldWorker();
      const first = await bootQueue(
        { imports, options },
        { options: { workerShutdownTimeoutMs: 50 }, providers: [stuck.provider] },
      );
      await first.queue.enqueue(new Step());
      await stuck.started;
      await first.app.close();
      expect(stuck.signals[0].aborted).toBe(true);
      expect(first.logs).toContainEqual(expect.stringMatching(/^(warn|error): .*(50 ms|workerShutdownTimeoutMs)/));

      const attempt = gate();
      const providers = [workerThat((_, context) => attempt.open(context.attempt))];
      await bootQueue({ imports: fresh().imports, options }, { providers });
      expect(await attempt.opened).toBe(1);
    });
  });

  describe('the platform component', () => {
    it('shows the status, and drains before any destroy hook', async () => {
      const held = heldWorker();
      const component = queuePlatformComponent();
      const inHook = gate();
      const observer = hooks((queue) => ({ onModuleDestroy: () => inHook.open(statusOf(queue)) }));
      expect(component.snapshot()).toMatchObject({ state: 'created', readiness: { status: 'not-ready' } });

      const platform = { components: [component] };
      const { app, queue } = await bootQueue(fresh(), { providers: [held.provider, observer] }, { platform });
      await queue.enqueue(new Step());
      await held.started;
      expect(await component.ready()).toMatchObject({ status: 'ready', critical: true });
      expect(await component.health()).toMatchObject({ status: 'healthy' });
      expect(component.snapshot()).toMatchObject({ id: 'queue', state: 'ready', details: { workersReady: 1 } });

      const closed = app.close();
      await eventually(() => expect(component.state()).toBe('stopping'));
      held.release();
      await closed;
      expect(await inHook.opened).toBe('stopped, not-ready, unhealthy');
    });

    it('follows the registration of its scope', async () => {
      const { imports, options } = fresh();
      const components = ['mail', 'text'].map(queuePlatformComponent);
      const registrations = Object.entries({ mail: 1, text: 2 }).map(([scope, workerShutdownTimeoutMs]) =>
        QueueModule.forRoot({ ...options, scope, workerShutdownTimeoutMs }),
      );
      await boot({ imports: [...imports, ...registrations] }, { platform: { components } });
      expect(components.map((component) => component.snapshot())).toMatchObject([
        { id: 'queue.mail', details: { workerShutdownTimeoutMs: 1 } },
        { id: 'queue.text', details: { workerShutdownTimeoutMs: 2 } },
      ]);
    });

    it('fails the boot rather than adopt the queue of another application', async () => {
      await bootQueue(fresh());
      const platform = { components: [queuePlatformComponent()] };
      await expect(boot({}, { platform })).rejects.toThrow(/no QueueModule with the default scope/);
    });
  });
});
