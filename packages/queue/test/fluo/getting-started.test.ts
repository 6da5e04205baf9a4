import { Inject, Module } from '@fluojs/core';
import {
  getQueueLifecycleServiceToken,
  getQueueToken,
  QUEUE,
  type Queue,
  QueueLifecycleService,
  QueueModule,
  QueueWorker,
} from '@fluojs/queue';
import { RedisModule } from '@fluojs/redis';
import { describe, expect, it } from 'vitest';
import { available } from '../../../../tooling/servers/for-tests.js';
import { startRedis } from '../../../../tooling/servers/index.js';
import { boot, eventually, freshDatabase, moduleOf, owned } from './support.js';

class ShipParcelJob {
  constructor(public readonly parcelId: string) {}
}

@QueueWorker(ShipParcelJob, { attempts: 3, backoff: { type: 'fixed', delayMs: 5000 } })
class ParcelWorker {
  readonly shipped: ShipParcelJob[] = [];

  async handle(job: ShipParcelJob) {
    this.shipped.push(job);
  }
}

async function ownRedisModule() {
  const redis = await owned(startRedis());
  return RedisModule.forRoot({ host: '127.0.0.1', port: redis.port });
}

async function expectShipped(app, parcelId) {
  const worker = await app.get(ParcelWorker);
  await eventually(() => expect(worker.shipped).toStrictEqual([new ShipParcelJob(parcelId)]));
}

describe('the first application', () => {
  @Inject(QueueLifecycleService)
  class ParcelService {
    constructor(private readonly queue: QueueLifecycleService) {}

    async ship(id: string) {
      await this.queue.enqueue(new ShipParcelJob(id));
    }
  }

  async function expectItToWork(imports) {
    @Module({ imports, providers: [ParcelService, ParcelWorker] })
    class AppModule {}

    const { app } = await boot(AppModule);
    await (await app.get(ParcelService)).ship('p-1');
    await expectShipped(app, 'p-1');
  }

  it.runIf(available('redis'))('runs on RedisModule with no queue options', async () =>
    expectItToWork([await ownRedisModule(), QueueModule.forRoot()]),
  );

  it.runIf(available('redis'))('runs with RedisModule imported after the queue', async () =>
    expectItToWork([QueueModule.forRoot(), await ownRedisModule()]),
  );

  it('runs the same classes on Postgres', () => expectItToWork([QueueModule.forRoot({ database: freshDatabase() })]));

  it('takes its options from an asynchronous factory', () => {
    const settings = moduleOf({
      global: true,
      providers: [{ provide: 'DATABASE', useFactory: freshDatabase }],
      exports: ['DATABASE'],
    });
    const queueModule = QueueModule.forRootAsync({
      inject: ['DATABASE'],
      useFactory: async (database) => ({ database }),
    });
    return expectItToWork([queueModule, settings]);
  });
});

describe('a scoped feature module', () => {
  const PARCEL_QUEUE = getQueueToken('parcels');
  const PARCEL_QUEUE_LIFECYCLE = getQueueLifecycleServiceToken('parcels');

  @Inject(PARCEL_QUEUE)
  class ParcelPublisher {
    constructor(readonly queue: Queue) {}
  }

  async function expectItToWork(rootImports, storeOptions) {
    @Module({
      imports: [QueueModule.forRoot({ global: false, scope: 'parcels', ...storeOptions })],
      providers: [ParcelPublisher, ParcelWorker],
    })
    class ParcelQueueModule {}

    const { app } = await boot({ imports: [...rootImports, ParcelQueueModule] });
    await (await app.get(ParcelPublisher)).queue.enqueue(new ShipParcelJob('p-2'));
    await expectShipped(app, 'p-2');
    expect(await app.get(PARCEL_QUEUE_LIFECYCLE)).toBeInstanceOf(QueueLifecycleService);
    expect(app.container.has(QUEUE)).toBe(false);
  }

  it.runIf(available('redis'))('runs on the global Redis client', async () =>
    expectItToWork([await ownRedisModule()], {}),
  );

  it('runs on Postgres', () => expectItToWork([], { database: freshDatabase() }));
});
