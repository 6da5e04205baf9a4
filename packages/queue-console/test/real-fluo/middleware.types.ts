// Compiled, never run: the adapter describes fluo's types by itself, and they must fit the real ones.
import type { RunNodejsApplicationOptions } from '@fluojs/platform-nodejs';
import { QUEUE, QueueLifecycleService } from '@fluojs/queue';
import { fluoDashboard } from '@fluojs/queue-console';

export const options: RunNodejsApplicationOptions = {
  middleware: [
    fluoDashboard(QueueLifecycleService, {
      authorize: (_request, { principal }) => principal?.roles?.includes('operator') ?? false,
    }),
    fluoDashboard(QUEUE, { basePath: '/public', readOnly: true, authorize: () => true }),
  ],
};
