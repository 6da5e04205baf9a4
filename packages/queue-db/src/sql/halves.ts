/** Sends each half of a spoiled batch in turn, so that only the items at fault fail. Results keep their order. */
export async function inHalves<Item, Result>(
  items: readonly Item[],
  send: (half: readonly Item[]) => Promise<Result[]>,
): Promise<Result[]> {
  const middle = items.length >> 1;
  return [...(await send(items.slice(0, middle))), ...(await send(items.slice(middle)))];
}
