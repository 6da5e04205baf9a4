import { validate as isUuid } from 'uuid';
import { sweepDeadLetters } from './dead-letters.js';
import type { RedisStore } from './redis-store.js';
import type { Session } from './session.js';
import type { Position } from './sorted-sets.js';

/** How many finished jobs one step looks at. Redis serves nobody else while a script runs. */
export const STEP_SIZE = 500;

/** BullMQ's own removal takes a job from any state, and so would delete one that was replayed a moment ago. */
const DELETE_IF_UNCHANGED = `
local set, jobPrefix, deleted = KEYS[1], ARGV[1], {}
for index = 2, #ARGV, 2 do
  local id, score = ARGV[index], ARGV[index + 1]
  if tonumber(redis.call('ZSCORE', set, id)) == tonumber(score) then
    local job = jobPrefix .. id
    redis.call('ZREM', set, id)
    redis.call('DEL', job, job .. ':logs', job .. ':dependencies', job .. ':processed', job .. ':failed', job .. ':unsuccessful')
    deleted[#deleted + 1] = id
  end
end
return deleted`;

/** Deletes those of `jobs` that are still where they were found in the completed or failed set. Returns their ids. */
export function deleteFinished(
  session: Session,
  queue: string,
  set: string,
  jobs: readonly Position[],
): Promise<string[]> {
  const backend = session.queue(queue);
  const places = jobs.flatMap(({ id, score }) => [id, score]);
  return session.evaluate(DELETE_IF_UNCHANGED, [backend.toKey(set)], [backend.toKey(''), ...places]);
}

/** Notes which jobs of one name have stopped being dead, so that their dead letters can follow in one pass. */
export class Departures {
  count = 0;
  private latestFailure = 0;
  /** Only jobs with BullMQ's own ids can have a record by fluo's own queue, so only those are remembered. */
  private readonly foreignJobs = new Set<string>();

  constructor(private readonly name: string) {}

  /** `ids` are those of `found` that have left the failed set. */
  add(queue: string, found: readonly Position[], ids: readonly string[]): void {
    this.count += ids.length;
    this.latestFailure = Math.max(this.latestFailure, ...found.map(({ score }) => Number(score)));
    for (const id of ids) if (!isUuid(id)) this.foreignJobs.add(`${queue}:${id}`);
  }

  async removeDeadLetters(store: RedisStore): Promise<void> {
    if (this.count === 0) return;
    await sweepDeadLetters(store, this.name, this.latestFailure, ({ queue, id }) =>
      this.foreignJobs.has(`${queue}:${id}`),
    );
  }
}
