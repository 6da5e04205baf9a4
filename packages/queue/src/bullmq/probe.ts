import { isRefusal } from './replies.js';
import type { Session } from './session.js';

const WRITE_AND_DELETE = `redis.call('SET', KEYS[1], 1) return redis.call('DEL', KEYS[1])`;

/** Writes, since a full or read-only Redis still answers a ping, and looks for a policy that evicts jobs. */
export async function probe(session: Session): Promise<{ readonly hazard?: string }> {
  const [, memory] = await Promise.all([
    session.evaluate(WRITE_AND_DELETE, [session.keys.probe], []),
    session.redis.info('memory').catch((error: unknown) => {
      if (isRefusal(error)) return '';
      throw error;
    }),
  ]);
  const policy = /^maxmemory_policy:(allkeys-\S+)/m.exec(memory)?.[1];
  if (!policy || !/^maxmemory:[1-9]/m.test(memory)) return {};
  return { hazard: `Redis may evict jobs, because its maxmemory-policy is ${policy}; set it to noeviction` };
}
