// One case at one size, in a process of its own.
import { profiler } from '../harness/profile.js';
import { finishTrial, readRequest } from '../harness/trial-process.js';
import { type CaseName, cases } from './cases.js';
import type { Scene } from './scene.js';

export interface TrialRequest extends Omit<Scene, 'timed'> {
  readonly name: CaseName;
  readonly profile: boolean;
}

const { name, profile, ...scene } = readRequest<TrialRequest>();
const timed = profiler(profile ? `${name}-${scene.store}-${scene.size}` : undefined);
finishTrial(await cases[name].run({ ...scene, timed }));
