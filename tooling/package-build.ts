import type { Options } from 'tsup';

/** The build of one package. Splitting gives its entry points one copy of each class, and keeps lazy imports lazy. */
export function packageBuild(entry: string[]): Options {
  return {
    entry,
    format: 'esm',
    target: 'node20',
    splitting: true,
    clean: true,
    removeNodeProtocol: false,
    dts: true,
    // Without the root's `paths`, which would pull a sibling package's source into this one.
    tsconfig: '../../tsconfig.build.json',
  };
}
