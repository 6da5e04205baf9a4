import { EMAIL_CHANNEL, EmailModule } from '@fluojs/email';
import { createEmailNotificationsQueueAdapter, EmailNotificationsQueueWorker } from '@fluojs/email/queue';
import { NotificationsModule, NotificationsService } from '@fluojs/notifications';
import { QueueLifecycleService } from '@fluojs/queue';
import { describe, expect, it } from 'vitest';
import { bootQueue, nextEvents, stores } from '../fluo/support.js';

describe.each(stores)('@fluojs/email/queue on $driver', ({ fresh }) => {
  it('delivers bulk notifications, and retries one that the transport fails', async () => {
    const tried = [];
    const transport = {
      async send({ to: [{ address }] }) {
        if (tried.push(address) === 1) throw new Error('try again');
        return { accepted: [address], pending: [], rejected: [], messageId: address };
      },
    };
    const notifications = NotificationsModule.forRootAsync({
      inject: [EMAIL_CHANNEL, QueueLifecycleService],
      useFactory: (channel, queue) => ({
        channels: [channel],
        queue: { adapter: createEmailNotificationsQueueAdapter(queue), bulkThreshold: 2 },
      }),
    });
    const { app, queue } = await bootQueue(fresh(), {
      imports: [EmailModule.forRoot({ defaultFrom: 'shop@example.com', transport }), notifications],
      providers: [EmailNotificationsQueueWorker],
    });

    const completed = nextEvents(queue, 'completed', 2);
    const addresses = ['a@example.com', 'b@example.com'];
    const service = await app.get(NotificationsService);
    await service.dispatchMany(
      addresses.map((to) => ({ channel: 'email', recipients: [to], subject: 'Hello', payload: { text: 'Hello' } })),
    );

    expect(await completed).toMatchObject([
      { jobName: 'fluo.email.notification', attempt: 1 },
      { jobName: 'fluo.email.notification', attempt: 2 },
    ]);
    expect(tried.slice(1).sort()).toEqual(addresses);
  });
});
