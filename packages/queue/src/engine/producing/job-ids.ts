import { v7 as uuidv7 } from 'uuid';

const ENDINGS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

/**
 * UUIDv7s in ascending order. Drawing each one afresh would be a tenth of a bulk enqueue, so runs of them share a UUID
 * and count in its last byte.
 */
export function newJobIds(count: number): string[] {
  if (count === 1) return [uuidv7()];
  const ids: string[] = [];
  while (ids.length < count) {
    const stem = uuidv7().slice(0, -2);
    for (const ending of ENDINGS.slice(0, count - ids.length)) ids.push(stem + ending);
  }
  return ids;
}
