import { createHash } from 'node:crypto';
import { QueueJob } from '@fluojs/queue/standalone';

/** `flaky` fails its first attempt and `doomed` fails both. Only a doomed job may end up dead. */
export type Kind = 'plain' | 'flaky' | 'doomed' | 'slow' | 'delayed';

@QueueJob({ jobName: 'chore', attempts: 2, backoff: { type: 'fixed', delayMs: 100 } })
export class Chore {
  constructor(
    readonly number: number,
    readonly kind: Kind,
  ) {}
}

/** A number from 0 up to 1 that depends only on the seed and the labels. */
export function chance(seed: number, ...labels: (string | number)[]): number {
  return (
    createHash('md5')
      .update([seed, ...labels].join())
      .digest()
      .readUInt32BE() /
    2 ** 32
  );
}

export function choreOf(seed: number, number: number): Chore {
  const percent = chance(seed, 'kind', number) * 100;
  if (percent < 3) return new Chore(number, 'flaky');
  if (percent < 3.5) return new Chore(number, 'doomed');
  if (percent < 4) return new Chore(number, 'slow');
  return new Chore(number, percent < 5 ? 'delayed' : 'plain');
}
