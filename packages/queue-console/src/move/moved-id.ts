import { createHash } from 'node:crypto';
import type { StoredJob } from '@fluojs/queue/driver';
import { v7 } from 'uuid';

const OWN_ID = /^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;

/**
 * The id that a Redis job has in Postgres, the same on every run. An id that this queue made is kept. Any other, such
 * as BullMQ's counter, is unique only within its queue, and becomes a UUID that sorts as the jobs were created.
 */
export function movedId({ id, queue, createdAt }: StoredJob): string {
  if (OWN_ID.test(id)) return id;
  const random = createHash('sha256').update(`${queue}:${id}`).digest();
  return v7({ msecs: createdAt, seq: /^\d{1,9}$/.test(id) ? Number(id) : undefined, random });
}
