/**
 * A collection for items that come and go by the hundred thousand. A `Set` would keep replacing its table, and each
 * old table holds on to the next, and so to every finished job, until the next full garbage collection.
 */
export class Slots<Item> {
  private readonly items: (Item | undefined)[] = [];
  private readonly vacant: number[] = [];

  get size(): number {
    return this.items.length - this.vacant.length;
  }

  /** Makes an item, which is told the slot to `vacate` later. */
  fill(make: (slot: number) => Item): Item {
    const slot = this.vacant.pop() ?? this.items.length;
    const item = make(slot);
    this.items[slot] = item;
    return item;
  }

  vacate(slot: number): void {
    this.items[slot] = undefined;
    this.vacant.push(slot);
  }

  all(): Item[] {
    return this.items.filter((item) => item !== undefined);
  }
}
