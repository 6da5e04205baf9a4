import { Inject, Module } from '@fluojs/core';
import { QUEUE, QueueModule, QueuePort, QueueProcessorRegistry, QueueWorker } from '@fluojs/queue';
import { createFluoTestQueue } from '@fluojs/queue/testing';
import { createTestApp, createTestingModule } from '@fluojs/testing';
import { expect, it, onTestFinished } from 'vitest';

class SendWelcome {
  constructor(readonly address: string) {}
}

class Mailer {
  send(_address: string) {
    throw new Error('The real mailer ran');
  }
}

@QueueWorker(SendWelcome)
@Inject(Mailer)
class WelcomeWorker {
  constructor(private readonly mailer: Mailer) {}

  handle({ address }: SendWelcome) {
    this.mailer.send(address);
  }
}

@Inject(QUEUE, QueuePort, QueueProcessorRegistry, Mailer)
class Signups {
  constructor(
    private readonly queue,
    private readonly port,
    private readonly processors,
    private readonly mailer,
  ) {}

  onModuleInit() {
    this.processors.register('audit', 'signup', (address) => this.mailer.send(`audit ${address}`));
  }

  async signUp(address: string) {
    await this.queue.enqueue(new SendWelcome(address), { delayMs: 3600_000 });
    await this.port.enqueue('audit', 'signup', address);
  }
}

// With no store at all, this module could not boot by itself.
@Module({ imports: [QueueModule.forRoot()], providers: [Mailer, WelcomeWorker, Signups] })
class AppModule {}

it("replaces the queue of fluo's testing module, and honours its overrides", async () => {
  const sent = [];
  const jobs = await createFluoTestQueue();
  onTestFinished(() => jobs.stop());
  const module = await createTestingModule({ rootModule: AppModule, providers: jobs.providers })
    .overrideProvider(Mailer, { send: (address) => sent.push(address) })
    .compile();
  await expect(jobs.runUntilIdle()).rejects.toThrow('call attach(module)');
  jobs.attach(module);

  await (await module.resolve(Signups)).signUp('a@example.com');

  jobs.assertEnqueued(SendWelcome, { address: 'a@example.com' });
  expect(sent).toEqual([]);
  await jobs.runUntilIdle();
  expect(sent).toEqual(['audit a@example.com', 'a@example.com']);
});

it('replaces the queue of a test application', async () => {
  const sent = [];
  const jobs = await createFluoTestQueue();
  const mailer = { provide: Mailer, useValue: { send: (address) => sent.push(address) } };
  const app = await createTestApp({ rootModule: AppModule, providers: [...jobs.appProviders, mailer] });

  await jobs.queue.enqueue(new SendWelcome('b@example.com'));
  await jobs.runUntilIdle();
  await app.close();

  expect(sent).toEqual(['b@example.com']);
  expect(jobs.queue.createPlatformStatusSnapshot().details.lifecycleState).toBe('stopped');
});
