import { metrics } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { createAgent, initChatModel } from 'toolwright';
import { openTelemetry } from 'toolwright/otel';
import { scriptedModel } from 'toolwright/testing';
import { closing } from '../mcp/support/closing';
import { chatChunk, chatReply, events, json, responsesReply, startProvider } from '../support/provider-server';
import { collect, rejection } from '../support/script';

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}

  async histograms(): Promise<any> {
    const all = (await this.collect()).resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
    return Object.fromEntries(all.map((metric) => [metric.descriptor.name.replace('gen_ai.client.', ''), metric]));
  }
}

async function setUp(api, ...answers) {
  const { baseURL } = closing(await startProvider(...answers));
  const [reader, exporter] = [new Reader(), new InMemorySpanExporter()];
  const meterProvider = new MeterProvider({ readers: [reader] });
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const model = initChatModel('openai:gpt-x', { baseURL, apiKey: 'made-up', api });
  const shared = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'openai',
    'gen_ai.request.model': 'gpt-x',
    'server.address': '127.0.0.1',
    'server.port': Number(new URL(baseURL).port),
  };
  const agent = createAgent({ model, toolkits: [], middleware: [openTelemetry({ meterProvider, tracerProvider })] });
  return { agent, reader, shared, span: () => exporter.getFinishedSpans()[0].attributes };
}

const names = { id: 'reply-1', model: 'gpt-x-0101' };
const answered = { 'gen_ai.response.model': 'gpt-x-0101' };
const attributesOf = ({ dataPoints }) => dataPoints.map(({ attributes }) => attributes);

test.each([
  ['chat', chatReply('Hi.')],
  ['responses', responsesReply('Hi.')],
])('calls over the %s API give their duration and tokens, in one series for all threads', async (api, reply) => {
  const { agent, reader, shared, span } = await setUp(
    api,
    { ...reply, ...names },
    { ...reply, ...names, id: 'reply-2' },
  );
  await agent.invoke('Go');
  await agent.invoke('Again');
  const { 'operation.duration': duration, 'token.usage': tokens, ...others } = await reader.histograms();
  expect(others).toEqual({});
  expect([duration.descriptor.unit, tokens.descriptor.unit]).toEqual(['s', '{token}']);
  expect(attributesOf(duration)).toStrictEqual([{ ...shared, ...answered }]);
  const [{ value }] = duration.dataPoints;
  expect([value.count, value.min > 0]).toEqual([2, true]);
  expect([value.buckets.boundaries[0], value.buckets.boundaries.at(-1)]).toEqual([0.01, 81.92]);
  expect(tokens.dataPoints).toMatchObject([
    { attributes: { ...shared, ...answered, 'gen_ai.token.type': 'input' }, value: { sum: 20 } },
    { attributes: { ...shared, ...answered, 'gen_ai.token.type': 'output' }, value: { sum: 10 } },
  ]);
  expect(span()).toMatchObject({ ...shared, ...answered, 'gen_ai.response.id': 'reply-1' });
});

const delta = (text) => ({ type: 'response.output_text.delta', item_id: 'msg_1', output_index: 0, delta: text });
const words = ['One ', 'two ', 'three'];

test.each([
  ['chat', [...words.map((content) => ({ ...chatChunk({ content }), ...names })), chatChunk({}, 'stop'), '[DONE]']],
  [
    'responses',
    [...words.map(delta), { type: 'response.completed', response: { ...responsesReply(words.join('')), ...names } }],
  ],
])('a stream over the %s API gives the waits for its pieces', async (api, list) => {
  const { agent, reader, span } = await setUp(api, events(list));
  const pieces = (await collect(agent.stream('Go'))).filter(({ type }) => type === 'text');
  const histograms = await reader.histograms();
  const [first] = histograms['operation.time_to_first_chunk'].dataPoints;
  expect(first.value.count).toBe(1);
  expect(histograms['operation.time_per_output_chunk'].dataPoints[0].value.count).toBe(pieces.length - 1);
  expect(span()).toMatchObject({
    ...answered,
    'gen_ai.response.id': 'reply-1',
    'gen_ai.response.time_to_first_chunk': first.value.sum,
  });
});

test('a failed call gives its duration with the kind of error, and no tokens', async () => {
  const { agent, reader, shared } = await setUp('chat', json({ error: { message: 'No.' } }, 401));
  await rejection(agent.invoke('Go'));
  const histograms = await reader.histograms();
  expect(Object.keys(histograms)).toEqual(['operation.duration']);
  expect(attributesOf(histograms['operation.duration'])).toStrictEqual([{ ...shared, 'error.type': '401' }]);
});

test('the global provider is used even if it is set after the middleware was made', async () => {
  const agent = createAgent({ model: scriptedModel(['A.', 'B.']), toolkits: [], middleware: [openTelemetry()] });
  await agent.invoke('Go');
  const reader = new Reader();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  closing({ close: () => metrics.disable() });
  await agent.invoke('Go');
  expect((await reader.histograms())['operation.duration'].dataPoints).toMatchObject([{ value: { count: 1 } }]);
});
