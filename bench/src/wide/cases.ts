import { growthCases } from './growth-cases.js';
import { limitCases } from './limit-cases.js';
import type { Case } from './scene.js';

export type CaseName = keyof typeof growthCases | keyof typeof limitCases;

export const cases: Record<CaseName, Case> = { ...growthCases, ...limitCases };
