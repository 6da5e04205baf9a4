import { MAX_BATCH_BYTES } from './contract.js';

const MAX_BATCH_ROWS = 2000;

/** How many of `items`, counting from `start`, fit in one store call. */
export function batchLength<Item>(items: readonly Item[], start: number, sizeOf: (item: Item) => number): number {
  const end = Math.min(items.length, start + MAX_BATCH_ROWS);
  let index = start;
  for (let bytes = 0; index < end && bytes < MAX_BATCH_BYTES; index++) bytes += sizeOf(items[index] as Item);
  return index - start;
}

/** Cuts jobs into batches that are bounded in rows and in bytes. */
export function* inBatches<Job extends { readonly payload: string }>(jobs: readonly Job[]): Generator<Job[]> {
  for (let start = 0; start < jobs.length; ) {
    const batch = jobs.slice(start, start + batchLength(jobs, start, (job) => job.payload.length));
    start += batch.length;
    yield batch;
  }
}

/** Sends each group of `items` to its own call, side by side, and returns the results in the order of `items`. */
export async function mapByGroup<Item, Key, Result>(
  items: readonly Item[],
  keyOf: (item: Item) => Key,
  call: (group: Item[], key: Key) => Promise<readonly Result[]>,
): Promise<Result[]> {
  const results = new Array<Result>(items.length);
  const calls = [...groupBy([...items.keys()], (index) => keyOf(items[index] as Item))].map(async ([key, indexes]) => {
    const answers = await call(
      indexes.map((index) => items[index] as Item),
      key,
    );
    indexes.forEach((index, position) => {
      results[index] = answers[position] as Result;
    });
  });
  await Promise.all(calls);
  return results;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
