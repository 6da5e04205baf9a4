import { openSync, readFileSync, writeSync } from 'node:fs';

/** Opens a file that many processes append to. A write is synchronous, so its entry outlives a `kill -9`. */
export function openJournal<Entry>(path: string): (entry: Entry) => void {
  const file = openSync(path, 'a');
  return (entry) => void writeSync(file, `${JSON.stringify(entry)}\n`);
}

/** The entries so far, without one that is still being written. */
export function readJournal<Entry>(path: string): Entry[] {
  const lines = readFileSync(path, { encoding: 'utf8', flag: 'a+' }).split('\n');
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}
