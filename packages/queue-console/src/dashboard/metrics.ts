import { JOB_STATES, STORE_LABELS } from '../format.js';
import type { Sample } from './sampler.js';

type Series = readonly [labels: Readonly<Record<string, string>>, value: number | boolean];

export const METRICS_CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

const quote = (value: string): string => `"${value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function gauge(name: string, help: string, series: readonly Series[]): string {
  const lines = series.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${quote(text)}`);
    return `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${Number(value)}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} gauge\n${lines.join('')}`;
}

/** The sample in Prometheus's text format. With no store answering, the per-queue series are absent rather than zero. */
export function renderMetrics({ condition, queues, partial, failure }: Sample): string {
  return [
    gauge('fluo_queue_healthy', 'Whether the live store works.', [[{}, condition.level !== 'down']]),
    gauge('fluo_queue_partial', 'Whether the figures miss a store that did not answer.', [
      [{}, partial || failure !== undefined],
    ]),
    gauge(
      'fluo_queue_live_store',
      'Is 1 for the store that this process uses.',
      Object.keys(STORE_LABELS).map((driver) => [{ driver }, driver === condition.driver]),
    ),
    gauge(
      'fluo_queue_jobs',
      'Stored jobs.',
      queues.flatMap(({ queue, counts }) => JOB_STATES.map((state): Series => [{ queue, state }, counts[state]])),
    ),
    gauge(
      'fluo_queue_oldest_wait_seconds',
      'How long the job that is next in line has been due.',
      queues.map(({ queue, oldestWaitMs }) => [{ queue }, oldestWaitMs / 1000]),
    ),
    gauge(
      'fluo_queue_paused',
      'Whether the queue is paused.',
      queues.map(({ queue, paused }) => [{ queue }, paused]),
    ),
  ].join('');
}
