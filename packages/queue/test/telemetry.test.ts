import { context, metrics, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, it, onTestFinished } from 'vitest';
import { defineWork, describeStore, nextEvents, type StoreUnderTest } from './conformance/harness.js';

class PulledMetrics extends MetricReader {
  protected async onForceFlush() {}
  protected async onShutdown() {}
}

function registerSdk() {
  const spans = new InMemorySpanExporter();
  const reader = new PulledMetrics();
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }));
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(() => {
    for (const api of [context, propagation, trace, metrics]) api.disable();
  });
  return { spans, reader };
}

function telemetry(store: StoreUnderTest) {
  it("continues the enqueuing trace in another process's handler, and measures each run", async () => {
    const tracer = () => trace.getTracer('app');
    const handle = (_, { attempt }) => {
      tracer().startSpan('query').end();
      if (attempt === 1) throw new RangeError('secret 4242');
    };
    const { Job, worker, queueName } = defineWork(handle, { attempts: 2 });
    const consumer = await store.start({ workers: [worker] });
    const producer = await store.start({ workers: [worker], runWorkers: false });
    const { spans, reader } = registerSdk();
    const completed = nextEvents(consumer, 'completed');

    const { id, request } = await tracer().startActiveSpan('request', async (span) => ({
      id: await producer.enqueue(new Job('secret 4242')),
      request: span.spanContext(),
    }));
    await completed;

    const named = (name) => spans.getFinishedSpans().filter((span) => span.name === name);
    const [send] = named(`send ${queueName}`);
    const runs = named(`process ${queueName}`);
    expect(send).toMatchObject({ kind: SpanKind.PRODUCER, parentSpanContext: { spanId: request.spanId } });
    expect(runs).toMatchObject([
      {
        status: { code: SpanStatusCode.ERROR },
        attributes: { 'error.type': 'RangeError', 'fluo.queue.job.outcome': 'retry' },
      },
      {
        status: { code: SpanStatusCode.UNSET },
        attributes: { 'fluo.queue.job.attempt': 2, 'fluo.queue.job.outcome': 'completed' },
      },
    ]);
    for (const [index, run] of runs.entries()) {
      expect(run).toMatchObject({
        kind: SpanKind.CONSUMER,
        parentSpanContext: { traceId: request.traceId, spanId: send.spanContext().spanId },
        attributes: {
          'messaging.destination.name': queueName,
          'messaging.message.id': id,
          'messaging.operation.type': 'process',
        },
      });
      expect(named('query')[index].parentSpanContext.spanId).toBe(run.spanContext().spanId);
    }
    expect(
      JSON.stringify([send, ...runs].map(({ attributes, events, status }) => [attributes, events, status])),
    ).not.toContain('secret');

    const [{ metrics: collected }] = (await reader.collect()).resourceMetrics.scopeMetrics;
    const points = (name) => collected.find(({ descriptor }) => descriptor.name === name).dataPoints;
    expect(points('messaging.client.sent.messages')).toMatchObject([{ value: 1 }]);
    expect(points('messaging.client.consumed.messages')).toMatchObject(
      ['retry', 'completed'].map((outcome) => ({ value: 1, attributes: { 'fluo.queue.job.outcome': outcome } })),
    );
    expect(points('messaging.process.duration')).toMatchObject([{ value: { count: 1 } }, { value: { count: 1 } }]);
  });
}

describeStore('bullmq', { telemetry });
describeStore('postgres', { telemetry });
