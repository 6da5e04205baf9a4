import { once } from 'node:events';
import { Session } from 'node:inspector';
import { type CreateQueueOptions, createQueue, QueueWorker } from '@fluojs/queue/standalone';

class Greet {
  constructor(readonly name: string) {}
}

const greetings = new EventTarget();

@QueueWorker(Greet)
class Greeter {
  handle({ name }: Greet): void {
    console.log(`Hello, ${name}`);
    greetings.dispatchEvent(new Event('greeted'));
  }
}

/** The inspector knows every script of the process, whether it was imported or required. */
function printLoadedPackages(): void {
  const packages = new Set<string | undefined>();
  const session = new Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => {
    packages.add(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(params.url)?.[1]);
  });
  session.post('Debugger.enable');
  session.disconnect();
  for (const name of packages) if (name) console.log(`Loaded ${name}`);
}

export async function runOneJob(stores: CreateQueueOptions): Promise<void> {
  const queue = createQueue({ ...stores, workers: [new Greeter()] });
  await queue.start();
  await Promise.all([once(greetings, 'greeted'), queue.enqueue(new Greet('world'))]);
  await queue.stop();
  printLoadedPackages();
}
