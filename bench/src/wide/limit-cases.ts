import { backlog } from './backlog.js';
import { idleQueries } from './idle.js';
import { fairness, urgentWait } from './look-ahead.js';
import { type Case, onBoth } from './scene.js';

/** Each runs once, and has readings with a limit to keep. */
export const limitCases = {
  'backlog-waiting': {
    title: 'drain of many waiting jobs',
    sizes: onBoth(1_000_000),
    run: (scene) => backlog(scene, 'waiting'),
  },
  'backlog-delayed': {
    title: 'drain behind many delayed jobs',
    sizes: onBoth(1_000_000),
    run: (scene) => backlog(scene, 'delayed'),
  },
  fairness: { title: '4 processes share jobs of 100 ms', sizes: onBoth(200), run: (scene) => fairness(scene, 0) },
  'fairness-after-instant': {
    title: '4 processes share jobs of 100 ms, after instant ones',
    sizes: onBoth(200),
    run: (scene) => fairness(scene, 10_000),
  },
  'urgent-instant': {
    title: 'an urgent job behind instant ones',
    sizes: { postgres: 100_000, redis: 20_000 },
    run: (scene) => urgentWait(scene, 0),
  },
  'urgent-10ms': {
    title: 'an urgent job behind ones of 10 ms',
    sizes: onBoth(1000),
    run: (scene) => urgentWait(scene, 10),
  },
  'urgent-100ms': {
    title: 'an urgent job behind ones of 100 ms',
    sizes: onBoth(1000),
    run: (scene) => urgentWait(scene, 100),
  },
  idle: { title: 'idle queues', sizes: { postgres: 200 }, run: (scene) => idleQueries(scene) },
  'idle-both-stores': {
    title: 'idle queues, both stores configured',
    sizes: { postgres: 200 },
    run: (scene) => idleQueries(scene, scene.urls.redis),
  },
} satisfies Record<string, Case>;
