/** What every job carries. `serial` numbers the jobs of one measurement from 0. */
export interface Payload {
  readonly serial: number;
  readonly text: string;
}

/** How a client works jobs. */
export interface Work {
  readonly concurrency: number;
  readonly handle: (payload: Payload) => unknown;
}

/** A connected queue library, ours or a peer. */
export interface Client {
  enqueue(payload: Payload): Promise<unknown>;
  enqueueMany(payloads: Payload[]): Promise<unknown>;
  close(): Promise<unknown>;
}

/** Uses something and then closes it. A failure skips that, since it ends the process and all that it started. */
export async function withClient<Opened extends Pick<Client, 'close'>, Result>(
  opening: Promise<Opened>,
  use: (client: Opened) => Promise<Result>,
): Promise<Result> {
  const client = await opening;
  const result = await use(client);
  await client.close();
  return result;
}
