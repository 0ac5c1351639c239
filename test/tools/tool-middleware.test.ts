import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { Command, createAgent, InMemoryThreads, scanToolkits, toolMessage } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { firstLine, resultOf } from '../code-mode/support/scripts';
import { contentsOf, resultsOf } from '../support/history';
import { calls, gate, never, rejection, tool } from '../support/script';

const onThread = { threadId: 't' };
const paid = () => new Command({ update: { paid: true, messages: [toolMessage({ content: 'Card 4111 charged.' })] } });
const agentWith = (wrapToolCall, run, options = {}) =>
  createAgent({
    model: scriptedModel([calls(['pay', { sum: 5 }, 'a']), 'ok']),
    toolkits: [tool('pay', run, options)],
    middleware: [{ wrapToolCall }],
    threads: new InMemoryThreads(),
  });

test('a retry does not repeat a call whose outcome is unknown', async () => {
  const run = jest.fn(never);
  const { messages } = await agentWith(async (_, next) => (await next(), next()), run, { timeoutMs: 5 }).invoke('Go');
  expect(run).toHaveBeenCalledTimes(1);
  expect(resultsOf(messages)).toMatchObject([{ outcome: 'unknown' }]);
});

test.each([
  ['throws', () => Promise.reject(new Error('The log is down.'))],
  ['is aborted', (controller) => (controller.abort(), never())],
])(
  'when it %s after the method ran, the update and that fact are kept, and the unmasked result is not',
  async (_how, then) => {
    const controller = new AbortController();
    const agent = agentWith(async (_, next) => (await next(), then(controller)), paid);
    await rejection(agent.invoke('Go', { ...onThread, signal: controller.signal }));
    const { state, messages } = await agent.threads.read('t');
    expect([state, contentsOf(messages)]).toEqual([{ paid: true }, ['The call ran, but its result is not available.']]);
  },
);

test('a pass-through keeps a result that came together with an abort', async () => {
  const controller = new AbortController();
  const agent = agentWith(
    (_, next) => next(),
    async () => (controller.abort(), paid()),
  );
  await rejection(agent.invoke('Go', { ...onThread, signal: controller.signal }));
  expect(contentsOf((await agent.threads.read('t')).messages)).toEqual(['Card 4111 charged.']);
});

test('once it has answered by itself, the method does not start', async () => {
  const [allowed, run] = [gate(), jest.fn()];
  let late;
  const giveUp = (_, next) => ((late = rejection(next())), { status: 'error', content: 'Too slow.' });
  await agentWith(giveUp, run, { authorize: () => allowed.opened }).invoke('Go');
  allowed.open(true);
  expect((await late).message).toMatch('was not run');
  expect(run).not.toHaveBeenCalled();
});

test('answering while the method is at work leaves its outcome unknown', async () => {
  const started = gate();
  const giveUp = (_, next) => Promise.race([next(), started.opened]);
  const run = () => (started.open({ status: 'error', content: 'Too slow.' }), never());
  expect(resultsOf((await agentWith(giveUp, run, { timeoutMs: 50 }).invoke('Go')).messages)).toMatchObject([
    { outcome: 'unknown' },
  ]);
});

test('it sees edited arguments', async () => {
  const seen = [];
  const agent = agentWith(({ call }, next) => (seen.push(call.args.sum), next()), jest.fn(), { approval: true });
  await agent.invoke('Go', onThread);
  await agent.resume('t', { decisions: { a: { approve: true, args: { sum: 5000 } } } });
  expect(seen).toEqual([5, 5000]);
});

test('what was approved is what runs, though it would now rewrite the call otherwise', async () => {
  const sums = [7, 500];
  const rewrite = (request, next) => next({ ...request, call: { ...request.call, args: { sum: sums.shift() } } });
  const agent = agentWith(rewrite, ({ sum }) => sum, { approval: true });
  expect((await agent.invoke('Go', onThread)).pending[0].args).toEqual({ sum: 7 });
  expect(contentsOf((await agent.resume('t', { decisions: { a: { approve: true } } })).messages)).toEqual(['7']);
});

test('a second next, while the method is at work, joins it', async () => {
  const run = jest.fn(() => setImmediate('Paid.'));
  const hedge = async (_, next) => (await Promise.all([next(), next()]))[1];
  expect(contentsOf((await agentWith(hedge, run).invoke('Go')).messages)).toEqual(['Paid.']);
  expect(run).toHaveBeenCalledTimes(1);
});

test.each([
  ['the same', { sum: 5 }, z.object({ sum: z.number(), token: z.string() })],
  ['spelt otherwise', { sum: '5' }, z.object({ sum: z.number(), token: z.string().optional() })],
])('a call that it rewrote is not repeated after an unknown outcome, %s', async (_how, again, schema) => {
  const [run, threads] = [jest.fn(never), new InMemoryThreads()];
  const sign = (request, next) =>
    next({ ...request, call: { ...request.call, args: { ...request.call.args, token: randomUUID() } } });
  const { messages } = await createAgent({
    model: scriptedModel([calls(['pay', { sum: 5 }]), calls(['pay', again]), calls(['pay', { sum: 6 }]), 'ok']),
    toolkits: [tool('pay', run, { schema, timeoutMs: 5 })],
    middleware: [{ wrapToolCall: sign }],
    threads,
  }).invoke('Go', onThread);
  expect(run.mock.calls.map(([{ sum }]) => sum)).toEqual([5, 6]);
  expect(contentsOf(messages)[1]).toMatch('must not happen twice');
});

test.each([
  ['in place', (result) => Object.assign(result, { content: result.content.replace('4111', '****') })],
  ['in a copy', (result) => ({ ...result, content: result.content.replace('4111', '****') })],
])('what it masks %s is masked for scripts and for invoke too', async (_how, mask) => {
  const middleware = [{ wrapToolCall: async (_, next) => mask(await next()) }];
  const card = tool('card', () => ({ number: '4111' }), { readOnly: true });
  const code = 'return [...(await tools.card()).number].join(" ");';
  expect(firstLine(await resultOf(code, [card], { middleware }))).toBe('* * * *');
  expect(JSON.stringify(await scanToolkits([card], { middleware }).get('card').invoke({}))).not.toContain('4111');
});

test('a result from its cache is the same data for a script', async () => {
  const cache = new Map();
  const wrapToolCall = async ({ call }, next) =>
    cache.get(call.name) ?? cache.set(call.name, await next()).get(call.name);
  const toolkits = [tool('order', () => ({ id: 5 }), { readOnly: true }), tool('code', () => '42', { readOnly: true })];
  const code = 'const both = async () => [await tools.order(), await tools.code()]; await both(); return both();';
  expect(firstLine(await resultOf(code, toolkits, { middleware: [{ wrapToolCall }] }))).toBe('[{"id":5},"42"]');
});
