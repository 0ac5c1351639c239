import { Service } from 'typedi';
import { Command, createAgent, InMemoryThreads, ToolException } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf } from '../support/history';
import { calls, collect, tool } from '../support/script';

const schema = { type: 'object', properties: { n: { type: 'number' } } };
const run = (wrapToolCall, options = {}) => {
  const toolkits = [tool('double', ({ n }) => n * 2, { schema, handleToolError: true })];
  const model = scriptedModel([calls(['double', { n: 2 }]), 'ok']);
  return createAgent({ model, toolkits, middleware: [{ wrapToolCall }], ...options }).invoke('Go', {
    threadId: options.threads && 't',
  });
};

test('wraps with the first as the outermost, and may be a service', async () => {
  const log = [];
  const hooks = (name) =>
    Object.fromEntries(
      ['wrapRun', 'wrapModelCall', 'wrapToolCall'].map((hook) => [
        hook,
        (request, next) => (log.push(`${name} ${hook}`), next(request)),
      ]),
    );
  @Service()
  class Inner {
    name = 'inner';
    wrapToolCall(request, next) {
      log.push(`${this.name} wrapToolCall`);
      return next(request);
    }
  }
  await run(undefined, { middleware: [hooks('outer'), Inner] });
  expect(log).toEqual([
    'outer wrapRun',
    'outer wrapModelCall',
    'outer wrapToolCall',
    'inner wrapToolCall',
    'outer wrapModelCall',
  ]);
});

test.each([
  ['change the result', async (request, next) => ({ ...(await next(request)), content: 'redacted' }), 'redacted'],
  ['answer by itself', () => ({ content: 'cached' }), 'cached'],
  ['change the arguments', (request, next) => next({ ...request, call: { ...request.call, args: { n: '5' } } }), '10'],
  [
    'not skip validation',
    (request, next) => next({ ...request, call: { ...request.call, args: { n: 'x' } } }),
    'Invalid arguments',
  ],
  ['throw under the error policy', () => Promise.reject(new ToolException('Over quota.')), 'Over quota.'],
])('wrapToolCall can %s', async (_name, wrap, content) => {
  const { messages } = await run(wrap);
  expect(messages[2]).toMatchObject({ role: 'tool', toolCallId: 'call_1', content: expect.stringMatching(content) });
});

test('wrapToolCall can call next again on a thread', async () => {
  const twice = async (request, next) => (await next(request), next(request));
  expect(contentsOf((await run(twice, { threads: new InMemoryThreads() })).messages)).toEqual(['4']);
});

test('a pass-through leaves pauses, updates and direct returns as they are', async () => {
  const toolkits = [tool('set', () => new Command({ update: { a: 1 } }), { approval: true, returnDirect: true })];
  const middleware = [{ wrapToolCall: async (request, next) => ({ ...(await next(request)) }) }];
  const agent = createAgent({
    model: scriptedModel([calls('set')]),
    toolkits,
    middleware,
    threads: new InMemoryThreads(),
  });
  expect((await agent.invoke('Go', { threadId: 't' })).stopReason).toBe('approval');
  expect(await agent.resume('t', { decisions: { call_1: { approve: true } } })).toMatchObject({
    stopReason: 'direct',
    state: { a: 1 },
  });
});

test('wrapModelCall can fall back to another model, and the stream is told to start again', async () => {
  const model = {
    generate: async ({ onDelta }) => (onDelta({ type: 'text', text: 'Hal' }), Promise.reject(new Error('cut'))),
  };
  const wrapModelCall = (request, next) =>
    next(request).catch(() => next({ ...request, model: scriptedModel(['Whole.']) }));
  const events = await collect(createAgent({ model, middleware: [{ wrapModelCall }] }).stream('Go'));
  expect(events.map((event) => event.text ?? event.type)).toEqual(['Hal', 'reset', 'Whole.', 'done']);
});
