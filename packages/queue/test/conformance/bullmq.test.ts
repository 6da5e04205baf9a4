import { describeStore } from './harness.js';
import { suites } from './suites.js';

describeStore('bullmq', suites);
