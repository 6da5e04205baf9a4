// Installs and builds what a benchmark needs, then runs it. Plain JavaScript, since nothing may be installed yet.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import '../tooling/ensure-installed.js';

if (Number.parseInt(process.versions.node, 10) < 22) {
  console.error(`The benchmarks need Node 22 or later, as graphile-worker and pg-boss do. This is ${process.version}.`);
  process.exit(1);
}

const run = (command, cwd) => execSync(command, { cwd, stdio: 'inherit' });

if (!existsSync('bench/node_modules/.package-lock.json')) run('npm ci', 'bench');
run('npm run --silent build -w packages/queue -w packages/queue-db -- --no-dts --no-clean --silent');
run('tsup', 'bench');

const [benchmark] = process.argv.splice(2, 1);
await import(`./dist/${benchmark}.js`);
