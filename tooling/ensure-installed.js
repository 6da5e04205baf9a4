// Lets `npm test` and `npm start` work in a fresh clone. Plain JavaScript, since nothing is installed yet.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// Without scripts, since the tests and examples run from source and need no build.
if (!existsSync('node_modules/.package-lock.json')) {
  execSync('npm ci --include=dev --ignore-scripts', { stdio: 'inherit' });
}
