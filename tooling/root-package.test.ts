// An install from git gets only the root's package.json, which must therefore repeat what the packages declare.
import { expect, it } from 'vitest';
import root from '../package.json' with { type: 'json' };
import queue from '../packages/queue/package.json' with { type: 'json' };
import queueConsole from '../packages/queue-console/package.json' with { type: 'json' };
import queueDb from '../packages/queue-db/package.json' with { type: 'json' };

const packages = [queue, queueDb, queueConsole];

it("has the packages' version and dependencies", () => {
  const dependencies = packages.flatMap((manifest) => Object.entries(manifest.dependencies));
  const thirdParty = dependencies.filter(([name]) => !name.startsWith('@fluojs/'));

  expect(new Set(Object.entries(root.dependencies).map(String))).toEqual(new Set(thirdParty.map(String)));
  expect(root.peerDependencies).toEqual(queue.peerDependencies);
  expect(root.peerDependenciesMeta).toEqual(queue.peerDependenciesMeta);
  for (const { version } of packages) expect(version).toBe(root.version);
});

it("offers the packages' entry points", () => {
  expect(Object.keys(root.exports)).toEqual([...Object.keys(queue.exports), './db', './console']);
});
