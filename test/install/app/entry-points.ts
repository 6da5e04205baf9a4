import assert from 'node:assert/strict';
import * as driver from '@fluojs/queue/driver';
import { InvalidOptionError, QueueLifecycleService } from '@fluojs/queue/standalone';
import { createTestQueue } from '@fluojs/queue/testing';
import { createDashboard } from '@fluojs/queue-console';
import { embeddedDriver } from '@fluojs/queue-db';

const { queue } = createTestQueue();
assert.ok(queue instanceof QueueLifecycleService);
assert.equal(driver.InvalidOptionError, InvalidOptionError);
assert.throws(() => embeddedDriver({ dataDir: '' }), InvalidOptionError);
assert.throws(() => createDashboard(queue, {} as never), InvalidOptionError);

const dashboard = createDashboard(queue, { authorize: () => true });
for (const asset of ['theme.css', 'idiomorph.js']) {
  assert.equal((await dashboard(new Request(`http://localhost/assets/${asset}`))).status, 200);
}
console.log('One copy of each class');
