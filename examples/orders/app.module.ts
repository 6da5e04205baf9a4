import { Module } from '@fluojs/core';
import { QueueModule, queueOptionsFromEnv } from '@fluojs/queue';
import { embeddedDriver, postgresDriver } from '@fluojs/queue-db';
import { ChargeWorker, Checkout } from './orders.js';

const fromEnv = queueOptionsFromEnv(process.env, {
  database: (connectionString) => postgresDriver({ connectionString }),
});
const stores = fromEnv.redis || fromEnv.database ? fromEnv : { ...fromEnv, database: embeddedDriver({ memory: true }) };

@Module({
  imports: [QueueModule.forRoot(stores)],
  providers: [Checkout, ChargeWorker],
})
export class AppModule {}
