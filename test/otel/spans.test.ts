import { setTimeout as sleep } from 'node:timers/promises';
import { context, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import {
  agentTool,
  createAgent,
  InMemoryThreads,
  ModelError,
  scanToolkits,
  ToolException,
  toolResult,
} from 'toolwright';
import { openTelemetry } from 'toolwright/otel';
import { scriptedModel } from 'toolwright/testing';
import { calls, collect, never, rejection, tool } from '../support/script';

const exporter = new InMemorySpanExporter();
const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
const tracer = tracerProvider.getTracer('application');

const spans = () => exporter.getFinishedSpans();
const named = (name) => spans().find((span) => span.name === name);
const parentOf = (child) => spans().find((span) => span.spanContext().spanId === child.parentSpanContext?.spanId);
const pathOf = (span) => (span ? [...pathOf(parentOf(span)), span.name] : []);
const recorded = () =>
  JSON.stringify(spans().map(({ name, attributes, status, events }) => [name, attributes, status, events]));
const manageContext = () => context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

const traced = (script, toolkits = [], options = {}) =>
  createAgent({
    model: scriptedModel(script),
    toolkits,
    threads: new InMemoryThreads(),
    middleware: [openTelemetry({ tracerProvider, agentName: 'advisor', ...options })],
  });

afterEach(() => {
  exporter.reset();
  context.disable();
});

test('a run, its model calls and its tool calls are spans under the GenAI conventions', async () => {
  const usage = { inputTokens: 10, outputTokens: 4, cachedTokens: 8, reasoningTokens: 2 };
  const agent = traced(
    [
      { ...calls('look'), usage },
      { text: 'Hi.', usage },
    ],
    [tool('look', () => 'found')],
  );
  await agent.invoke('Go', { threadId: 't1' });
  const shared = { 'gen_ai.agent.name': 'advisor', 'gen_ai.conversation.id': 't1' };
  const model = { 'gen_ai.provider.name': 'scripted', 'gen_ai.request.model': 'scripted' };
  expect(spans().map(({ name, kind, status }) => [name, kind, status.code])).toEqual([
    ['chat scripted', SpanKind.CLIENT, SpanStatusCode.UNSET],
    ['execute_tool look', SpanKind.INTERNAL, SpanStatusCode.UNSET],
    ['chat scripted', SpanKind.CLIENT, SpanStatusCode.UNSET],
    ['invoke_agent advisor', SpanKind.INTERNAL, SpanStatusCode.UNSET],
  ]);
  expect(spans()[0].attributes).toEqual({
    ...shared,
    ...model,
    'gen_ai.operation.name': 'chat',
    'gen_ai.response.finish_reasons': ['tool_calls'],
    'gen_ai.usage.input_tokens': 10,
    'gen_ai.usage.output_tokens': 4,
    'gen_ai.usage.cache_read.input_tokens': 8,
    'gen_ai.usage.reasoning.output_tokens': 2,
  });
  expect(spans()[1].attributes).toEqual({
    ...shared,
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'look',
    'gen_ai.tool.type': 'function',
    'gen_ai.tool.call.id': 'call_1',
  });
  expect(spans()[3].attributes).toMatchObject({ ...shared, ...model, 'gen_ai.usage.input_tokens': 20 });
});

test.each([
  ['with', manageContext],
  ['without', () => {}],
])('concurrent runs, buffered and streamed, keep their own children %s a context manager', async (_, setUp) => {
  setUp();
  const script = ({ messages }) => (messages.length === 1 ? calls(['wait', { ms: 9 }], ['wait', { ms: 1 }]) : 'A b c.');
  const agent = traced(script, [tool('wait', ({ ms }) => sleep(ms), { lock: () => 'otel' })]);
  const run = (threadId, index) =>
    index % 2 ? agent.invoke('Go', { threadId }) : collect(agent.stream('Go', { threadId }));
  await Promise.all(['a', 'b', 'c', 'd'].map(run));
  const children = spans().filter(({ name }) => name !== 'invoke_agent advisor');
  expect(children).toHaveLength(16);
  for (const child of children) {
    expect(pathOf(child)).toEqual(['invoke_agent advisor', child.name]);
    expect(parentOf(child).attributes['gen_ai.conversation.id']).toBe(child.attributes['gen_ai.conversation.id']);
  }
});

test("the application's spans and an inner agent's nest with ours, and the reader of a stream stays outside", async () => {
  manageContext();
  const query = tool('query', () => tracer.startSpan('SELECT').end());
  const inner = agentTool(traced([calls('query'), 'Found.'], [query], { agentName: 'inner' }), {
    name: 'ask',
    description: 'Ask.',
  });
  const agent = traced([calls(['ask', { input: 'Look.' }]), 'Hi.'], [inner]);
  await tracer.startActiveSpan('POST /chat', async (span) => {
    for await (const event of agent.stream('Go')) if (event.type === 'text') tracer.startSpan('write').end();
    span.end();
  });
  expect(pathOf(named('SELECT'))).toEqual([
    'POST /chat',
    'invoke_agent advisor',
    'execute_tool ask',
    'invoke_agent inner',
    'execute_tool query',
    'SELECT',
  ]);
  expect(pathOf(named('write'))).toEqual(['POST /chat', 'write']);
});

test("a sub-agent's calls nest under the outer call, also after a pause", async () => {
  manageContext();
  const inner = createAgent({
    model: scriptedModel([calls('pay'), 'Paid.']),
    toolkits: [tool('pay', () => 'ok', { approval: true })],
    middleware: [openTelemetry({ tracerProvider, agentName: 'inner' })],
  });
  const agent = traced(
    [calls(['ask', { input: 'Pay.' }]), 'Hi.'],
    [agentTool(inner, { name: 'ask', description: 'Ask.' })],
  );
  const path = ['invoke_agent advisor', 'execute_tool ask', 'invoke_agent inner', 'execute_tool pay'];
  const { pending } = await agent.invoke('Go', { threadId: 't1' });
  expect(pathOf(named('execute_tool pay'))).toEqual(path);
  expect(spans().filter(({ status }) => status.code === SpanStatusCode.ERROR)).toEqual([]);
  exporter.reset();
  await agent.resume('t1', { decisions: { [pending[0].id]: { approve: true } } });
  expect(pathOf(named('execute_tool pay'))).toEqual(path);
});

test("a script's calls nest under its own, side by side", async () => {
  manageContext();
  const code = 'await Promise.all([tools.look({}), tools.look({})]); return await tools.look({});';
  await createAgent({
    model: scriptedModel([calls(['run_code', { code }]), 'Hi.']),
    toolkits: [tool('look', () => 1)],
    codeMode: true,
    middleware: [openTelemetry({ tracerProvider })],
  }).invoke('Go');
  const paths = spans()
    .filter(({ name }) => name === 'execute_tool look')
    .map(pathOf);
  expect(paths).toEqual(Array(3).fill(['invoke_agent', 'execute_tool run_code', 'execute_tool look']));
});

describe('content', () => {
  async function runWith(options) {
    const toolkits = [
      tool('look', () => toolResult({ content: 'secret result', artifact: 'artifact' })),
      tool('full', () => Promise.reject(new ToolException('secret refusal')), { handleToolError: true }),
      tool('broken', () => Promise.reject(new RangeError('secret failure'))),
    ];
    const first = { ...calls(['look', { q: 'secret argument' }], 'full', 'secret_name'), reasoning: 'secret thought' };
    await rejection(
      traced([first, calls('broken')], toolkits, options).invoke('secret question', { context: { key: 'context' } }),
    );
  }

  test('is not recorded by default, and errors show only their kind', async () => {
    await runWith({});
    expect(recorded()).not.toContain('secret');
    const failed = spans().filter(({ status }) => status.code === SpanStatusCode.ERROR);
    expect(Object.fromEntries(failed.map(({ name, attributes }) => [name, attributes['error.type']]))).toEqual({
      'execute_tool full': 'tool_error',
      'execute_tool _OTHER': 'unknown_tool',
      'execute_tool broken': 'RangeError',
      'invoke_agent advisor': 'RangeError',
    });
  });

  test('is recorded on request, still without the context and artifacts', async () => {
    await runWith({ recordContent: true });
    expect(JSON.parse(named('chat scripted').attributes['gen_ai.input.messages'] as string)).toEqual([
      { role: 'user', parts: [{ type: 'text', content: 'secret question' }] },
    ]);
    expect(named('chat scripted').attributes['gen_ai.output.messages']).toContain('"finish_reason":"tool_call"}');
    expect(named('execute_tool look').attributes).toMatchObject({
      'gen_ai.tool.call.arguments': '{"q":"secret argument"}',
      'gen_ai.tool.call.result': 'secret result',
    });
    expect(named('execute_tool broken').status.message).toBe('secret failure');
    expect(recorded()).not.toMatch(/artifact|context/);
  });
});

test.each([
  ['stop', 'stop'],
  ['length', 'length'],
  ['refusal', 'content_filter'],
])('a recorded reply and its run that end with %s say %s', async (finish, reason) => {
  await traced([{ text: 'Hi.', finish }], [], { recordContent: true }).invoke('Go');
  const outputs = spans().map(({ attributes }) => JSON.parse(attributes['gen_ai.output.messages'] as string));
  expect(outputs).toMatchObject([[{ finish_reason: reason }], [{ finish_reason: reason }]]);
});

test("a provider's failure shows its status", async () => {
  await rejection(traced([new ModelError('Slow down.', { provider: 'openai', status: 429 })]).invoke('Go'));
  expect(spans().map(({ attributes }) => attributes['error.type'])).toEqual(['429', '429']);
});

test('leaving a stream ends every span', async () => {
  const wait = tool('wait', (_, { streamWriter }) => (streamWriter('started'), never()));
  for await (const event of traced([calls('wait')], [wait]).stream('Go')) if (event.type === 'progress') break;
  expect(spans().map(({ attributes }) => attributes['error.type'])).toEqual([undefined, 'AbortError', 'AbortError']);
});

test('a pause for approval is no error, and the resumed run has a span of its own', async () => {
  const agent = traced([calls('pay'), 'Paid.'], [tool('pay', () => 'ok', { approval: true })]);
  await agent.invoke('Go', { threadId: 't1' });
  expect(named('execute_tool pay')).toMatchObject({
    attributes: { 'toolwright.approval.pending': true },
    status: { code: SpanStatusCode.UNSET },
  });
  exporter.reset();
  await agent.resume('t1', { decisions: { call_1: { approve: true } } });
  expect(pathOf(named('execute_tool pay'))).toEqual(['invoke_agent advisor', 'execute_tool pay']);
});

test('a call outside an agent has a span too', async () => {
  const tools = scanToolkits([tool('look', () => 1)], { middleware: [openTelemetry({ tracerProvider })] });
  expect(await tools.get('look').invoke({})).toBe(1);
  expect(spans().map(pathOf)).toEqual([['execute_tool look']]);
});

test('a misspelt option is refused', () => {
  expect(() => openTelemetry({ provider: tracerProvider } as any)).toThrow('no option "provider"');
});
