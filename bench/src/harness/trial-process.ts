import { type ChildProcess, type ForkOptions, fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

/** Starts one of the entries of `tsup.config.ts` in a new process, with `request` for {@link readRequest}. */
export function forkEntry(entry: string, request: object, options: ForkOptions = {}): ChildProcess {
  return fork(fileURLToPath(new URL(`${entry}.js`, import.meta.url)), [JSON.stringify(request)], options);
}

/** What the parent gave to {@link forkEntry}. From here on, this process ends when its parent does. */
export function readRequest<Request>(): Request {
  process.on('disconnect', () => process.exit(1));
  return JSON.parse(String(process.argv[2]));
}

/** Runs an entry to its end and resolves with what it gave to {@link finishTrial}. */
export async function runTrial<Result>(entry: string, request: object, options: ForkOptions): Promise<Result> {
  const child = forkEntry(entry, request, { killSignal: 'SIGKILL', ...options });
  let result: Result | undefined;
  child.on('message', (message) => {
    result = message as Result;
  });
  const [, signal] = await once(child, 'close');
  if (result !== undefined) return result;
  throw new Error(signal ? `ended by ${signal}; the time limit is ${options.timeout} ms` : 'see the error above');
}

export function finishTrial(result: object): void {
  process.send?.(result, () => process.exit(0));
}
