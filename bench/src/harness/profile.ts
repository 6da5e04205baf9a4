import type { Profiler } from 'node:inspector';
import { Session } from 'node:inspector/promises';
import { basename } from 'node:path';
import { printTable, saveResult } from './output.js';

/** Wraps the timed part of a measurement. */
export type Timed = <Result>(part: () => Promise<Result>) => Promise<Result>;

function printHotSpots({ nodes }: Profiler.Profile): void {
  const total = nodes.reduce((sum, { hitCount = 0 }) => sum + hitCount, 0);
  const hits = new Map<string, number>();
  for (const { callFrame, hitCount = 0 } of nodes) {
    const place = callFrame.url && ` ${basename(callFrame.url)}:${callFrame.lineNumber + 1}`;
    const name = `${callFrame.functionName || '(anonymous)'}${place}`;
    hits.set(name, (hits.get(name) ?? 0) + hitCount);
  }
  const hottest = [...hits].sort(([, a], [, b]) => b - a).slice(0, 20);
  printTable([
    ['Function', 'Self'],
    ...hottest.map(([name, count]) => [name, `${((100 * count) / total).toFixed(1)}%`]),
  ]);
}

/** Given a name, saves a CPU profile of the timed part under it and prints the hot spots. Else it only runs the part. */
export function profiler(name: string | undefined): Timed {
  return async (part) => {
    if (!name) return part();
    const session = new Session();
    session.connect();
    await session.post('Profiler.enable');
    await session.post('Profiler.start');
    const result = await part();
    const { profile } = await session.post('Profiler.stop');
    session.disconnect();
    printHotSpots(profile);
    await saveResult(`${name}.cpuprofile`, JSON.stringify(profile));
    return result;
  };
}
