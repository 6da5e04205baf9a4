import type * as OpenTelemetry from '@opentelemetry/api';
import type { ClaimedJob } from '../driver/records.js';
import { type JobNotes, readNotes } from './job-notes.js';

/** `lost`: the lease ended first, through a cancel or otherwise, so the run counts for nothing. */
type RunOutcome = 'completed' | 'retry' | 'dead' | 'released' | 'lost';

/** The span of one run. */
export interface RunTrace {
  within<Value>(call: () => Value): Value;
  end(outcome: RunOutcome, error: unknown): void;
}

interface Instruments {
  readonly provider: OpenTelemetry.MeterProvider;
  readonly sent: OpenTelemetry.Counter;
  readonly consumed: OpenTelemetry.Counter;
  readonly duration: OpenTelemetry.Histogram;
}

const SCOPE = '@fluojs/queue';
const DURATION_BUCKETS_S = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];

/** Every 1.x copy of the API registers its SDK under this key, so its absence means there is nothing to report to. */
const SDK_REGISTRY = Symbol.for('opentelemetry.js.api.1');

/** Spans and metrics by OpenTelemetry's messaging conventions. They name an error's type, never its text or a payload. */
export class Telemetry {
  private api: typeof OpenTelemetry | undefined;
  private instruments: Instruments | undefined;

  async load(): Promise<void> {
    this.api = await import('@opentelemetry/api').catch(() => undefined);
  }

  /** Runs `send` in a producer span, and gives it the headers to store with the jobs. */
  traceSend(queues: () => readonly string[], send: (trace: JobNotes['trace']) => Promise<string[]>): Promise<string[]> {
    return this.api && SDK_REGISTRY in globalThis ? this.sendInSpan(this.api, queues(), send) : send(undefined);
  }

  traceRun(job: ClaimedJob): RunTrace | undefined {
    const { api } = this;
    if (!api || !(SDK_REGISTRY in globalThis)) return undefined;
    const attributes = { ...messaging('process', job.queue), 'fluo.queue.job.name': job.name };
    const parent = api.propagation.extract(api.ROOT_CONTEXT, readNotes(job)?.trace ?? {});
    const details = { 'messaging.message.id': job.id, 'fluo.queue.job.attempt': job.attemptsMade + 1 };
    const span = api.trace
      .getTracer(SCOPE)
      .startSpan(
        `process ${job.queue}`,
        { kind: api.SpanKind.CONSUMER, attributes: { ...attributes, ...details } },
        parent,
      );
    const startedAt = performance.now();
    return {
      within: (call) => api.context.with(api.trace.setSpan(parent, span), call),
      end: (outcome, error) => {
        const failed = outcome === 'retry' || outcome === 'dead';
        const ending = { 'fluo.queue.job.outcome': outcome, ...(failed && errorType(error)) };
        if (failed) span.setStatus({ code: api.SpanStatusCode.ERROR });
        span.setAttributes(ending).end();
        const { consumed, duration } = this.meters(api);
        consumed.add(1, { ...attributes, ...ending });
        duration.record((performance.now() - startedAt) / 1000, { ...attributes, ...ending });
      },
    };
  }

  private async sendInSpan(
    api: typeof OpenTelemetry,
    queues: readonly string[],
    send: (trace: JobNotes['trace']) => Promise<string[]>,
  ): Promise<string[]> {
    const destination = queues.every((queue) => queue === queues[0]) ? queues[0] : undefined;
    const span = api.trace.getTracer(SCOPE).startSpan(destination ? `send ${destination}` : 'send', {
      kind: api.SpanKind.PRODUCER,
      attributes: messaging('send', destination),
    });
    const headers: Record<string, string> = {};
    api.propagation.inject(api.trace.setSpan(api.context.active(), span), headers);
    let failure: OpenTelemetry.Attributes | undefined;
    try {
      const ids = await send(Object.keys(headers).length > 0 ? headers : undefined);
      span.setAttributes(
        ids.length > 1 ? { 'messaging.batch.message_count': ids.length } : { 'messaging.message.id': ids[0] },
      );
      return ids;
    } catch (error) {
      failure = errorType(error);
      span.setAttributes(failure).setStatus({ code: api.SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
      for (const queue of queues) this.meters(api).sent.add(1, { ...messaging('send', queue), ...failure });
    }
  }

  /** Unlike tracers, instruments stay tied to the provider that made them, and an SDK may be registered late. */
  private meters(api: typeof OpenTelemetry): Instruments {
    const provider = api.metrics.getMeterProvider();
    if (this.instruments?.provider === provider) return this.instruments;
    const meter = provider.getMeter(SCOPE);
    this.instruments = {
      provider,
      sent: meter.createCounter('messaging.client.sent.messages', { unit: '{message}' }),
      consumed: meter.createCounter('messaging.client.consumed.messages', { unit: '{message}' }),
      duration: meter.createHistogram('messaging.process.duration', {
        unit: 's',
        advice: { explicitBucketBoundaries: DURATION_BUCKETS_S },
      }),
    };
    return this.instruments;
  }
}

const messaging = (operation: 'send' | 'process', queue: string | undefined): OpenTelemetry.Attributes => ({
  'messaging.system': 'fluo_queue',
  'messaging.operation.name': operation,
  'messaging.operation.type': operation,
  'messaging.destination.name': queue,
});

const errorType = (error: unknown): OpenTelemetry.Attributes => ({
  'error.type': error instanceof Error ? error.name : '_OTHER',
});
