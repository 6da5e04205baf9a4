import type { RetentionRule } from '../driver/records.js';
import { Departures, deleteFinished, STEP_SIZE } from './finished-jobs.js';
import type { RedisStore } from './redis-store.js';
import { type Position, readRange } from './sorted-sets.js';

/** A job is stamped before it is written, so the newest part of a set may still gain members. */
const SETTLING_MS = 10_000;

/** A worker with a slow clock files jobs further back than that. A fresh walk now and then finds them. */
const FRESH_WALK_MS = 60 * 60 * 1000;

interface Walk {
  readonly startedAt: number;
  after?: Position | undefined;
}

/** Deletes expired jobs. Job names share a queue's sets, so each rule remembers how far it has looked. */
export class Pruner {
  private readonly walks = new Map<string, Walk>();

  constructor(private readonly store: RedisStore) {}

  /** Takes one step for each rule. Returns whether any may have more to delete. */
  async prune(rules: readonly RetentionRule[]): Promise<boolean> {
    let more = false;
    for (const rule of rules) more = (await this.step(rule)) || more;
    return more;
  }

  private async step({ queue, name, state, keepMs }: RetentionRule): Promise<boolean> {
    const set = state === 'dead' ? 'failed' : 'completed';
    const now = Date.now();
    const walkKey = `${queue}:${name}:${state}`;
    const walk = this.walks.get(walkKey) ?? { startedAt: now };
    this.walks.set(walkKey, walk);

    const max = Math.max(now - keepMs, 0);
    const departures = new Departures(name);
    const members = await this.store.call(async (session) => {
      const found = await readRange(session, session.queue(queue), { set, count: STEP_SIZE, after: walk.after, max });
      const expired = found.filter((member) => member.name === name);
      if (expired.length > 0) departures.add(queue, expired, await deleteFinished(session, queue, set, expired));
      return found;
    });
    if (state === 'dead') await departures.removeDeadLetters(this.store);

    const more = members.length === STEP_SIZE;
    walk.after = more ? members.at(-1) : { score: String(Math.min(max, now - SETTLING_MS)), id: '' };
    if (!more && now - walk.startedAt > FRESH_WALK_MS) this.walks.delete(walkKey);
    return more;
  }
}
