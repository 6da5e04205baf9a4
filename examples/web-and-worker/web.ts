import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createQueue } from '@fluojs/queue/standalone';
import { BuildReport, onShutdown, stores } from './shared.js';

const queue = createQueue({ ...stores, runWorkers: false });
await queue.start();

async function route({ method, url = '/' }: IncomingMessage): Promise<[status: number, body: unknown]> {
  const { pathname, searchParams } = new URL(url, 'http://localhost');
  const customer = searchParams.get('customer');
  const id = searchParams.get('id');

  if (method === 'POST' && pathname === '/reports' && customer) {
    // While a customer's report is unfinished, asking again gives the same job.
    return [202, { id: await queue.enqueue(new BuildReport(customer, new Date()), { uniqueKey: customer }) }];
  }
  if (method === 'GET' && pathname === '/reports' && id) {
    const job = await queue.getJob(BuildReport, id);
    if (job) return [200, { state: job.state, progress: job.progress, result: job.result }];
  }
  return [404, { error: 'Not found' }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await route(request).catch((error) => {
    console.error(error);
    return [500, { error: 'Internal server error' }] as const;
  });
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});

server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});

onShutdown(async () => {
  await new Promise((resolve) => server.close(resolve));
  await queue.stop();
});
