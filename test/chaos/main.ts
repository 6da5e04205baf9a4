import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { compileProgram } from '../support/programs.js';
import { runSeed } from './run-seed.js';

const EXAMPLES_SHOWN = 5;

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a positive integer.');
  return Number(text);
}

function seedList(text: string): number[] {
  return text.split(',').flatMap((part) => {
    const [first = 0, last = first, ...surplus] = part.split('-').map(positiveInteger);
    if (last < first || surplus.length > 0) throw new InvalidArgumentError('A range looks like 1-10.');
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

const options = new Command('npm run chaos --')
  .description('Pushes jobs through Redis and Postgres while breaking both, then audits a ledger kept outside them.')
  .option('--seeds <list>', 'seeds to run in turn, such as 7, 1-10 or 2,5', seedList, [1])
  .option('--jobs <count>', 'jobs per seed', positiveInteger, 100_000)
  .option('--seconds <count>', 'how long jobs and faults keep coming', positiveInteger, 45)
  .addOption(new Option('--short', '20,000 jobs in 25 seconds').implies({ jobs: 20_000, seconds: 25 }))
  .option('--no-faults', 'break nothing, and count a repeated job as a violation')
  .option('--broken-driver', 'use a database driver that drops jobs and ignores transactions', false)
  .parse()
  .opts<{ seeds: number[]; jobs: number; seconds: number; faults: boolean; brokenDriver: boolean }>();

const { seeds, jobs, seconds, faults, brokenDriver } = options;
const program = await compileProgram(new URL('member.ts', import.meta.url));
process.once('exit', program.remove);

for (const seed of seeds) {
  const folder = mkdtempSync(join(tmpdir(), 'fluo-queue-chaos-'));
  const startedAt = performance.now();
  const run = { seed, jobs, durationMs: seconds * 1000, faults, brokenDriver, folder, program: program.path };
  const { told, repeated, violations, crashes, faultCount, switches } = await runSeed(run);

  const counts = (lists: Record<string, number[]>): string =>
    Object.entries(lists)
      .map(([name, numbers]) => `${name} ${numbers.length}`)
      .join(', ');
  const elapsed = Math.round((performance.now() - startedAt) / 1000);
  console.log(`Seed ${seed}: ${jobs} jobs, ${faultCount} faults, ${switches} store switches, ${elapsed} s`);
  console.log(`  ${counts(told)}\n  ${counts({ ...violations, repeated })}`);

  const problems = [
    ...Object.entries(faults ? violations : { ...violations, repeated })
      .filter(([, numbers]) => numbers.length > 0)
      .map(([name, numbers]) => `${name}, such as job ${numbers.slice(0, EXAMPLES_SHOWN).join(', ')}`),
    ...crashes.map((stderr) => `a process crashed:\n${stderr}`),
  ];
  for (const problem of problems) console.log(`  VIOLATION: ${problem}`);
  if (problems.length === 0) {
    rmSync(folder, { recursive: true });
  } else {
    console.log(`  The ledger and the log are in ${folder}`);
    process.exitCode = 1;
  }
}
