import { once } from 'node:events';
import { createServer } from 'node:http';
import { initChatModel, ToolException, UnknownOutcomeException } from 'toolwright';
import { calls, gate, never, tool } from '../support/script';
import { inspect } from './client';
import { shop } from './shop';

const hello = { threadId: 't', text: 'Hello' };

test('records the model calls, tool calls and state changes of a run in order', async () => {
  const order = calls(['place_order', { lines: [{ sku: 'A', quantity: 1 }] }]);
  const { run } = await inspect(shop([{ ...order, usage: { inputTokens: 70, outputTokens: 9 } }, 'Ordered it.']));
  const { status, steps } = await run('send', hello);
  expect(status).toBe('answer');
  expect(steps).toMatchObject([
    { kind: 'model', tools: 'search_products, place_order, refund', usage: { inputTokens: 70 }, status: 'success' },
    { kind: 'tool', name: 'place_order', status: 'success', progress: ['Reserving stock'] },
    { kind: 'state', changes: [{ path: 'orders', before: '10', after: '11' }] },
    { kind: 'model', repeated: 2, text: 'Ordered it.' },
  ]);
  expect(JSON.parse(steps[0].messages).map(({ content }) => content)).toEqual(['You run a shop.', 'Hello']);
  expect(JSON.parse(steps[3].messages).map(({ role }) => role)).toEqual(['assistant', 'tool']);
});

test("shows each attempt that the application's middleware makes", async () => {
  const wrapModelCall = (request, next) => next(request).catch(() => next(request));
  const { run } = await inspect(shop([new Error('Busy'), 'Hi.'], { middleware: [{ wrapModelCall }] }));
  expect((await run('send', hello)).steps).toMatchObject([
    { status: 'retried', error: { message: 'Error: Busy' } },
    { text: 'Hi.' },
  ]);
});

test('keeps the steps of concurrent runs apart', async () => {
  const script = ({ messages }) => (messages.length > 2 ? 'Done.' : calls(['echo', { text: messages[1].content }]));
  const [inside, all] = [[], gate()];
  const echo = ({ text }) => (inside.push(text) === 3 && all.open(), all.opened.then(() => text));
  const more = [tool('echo', echo)];
  const { run } = await inspect(shop(script, { more }));
  const runs = await Promise.all(['a', 'b', 'c'].map((text) => run('send', { threadId: text, text })));
  expect(runs.map(({ steps }) => steps.flatMap(({ result }) => result ?? []))).toEqual([['a'], ['b'], ['c']]);
});

test('decides on a thread that the application itself paused', async () => {
  const app = shop([calls(['refund', { amount: 20 }, 'c1']), 'Refunded.']);
  await app.agent.invoke('Refund me', { threadId: 't', context: app.context });
  const { ask, run } = await inspect(app);
  const approve = (callId, args?) => run('answer', { threadId: 't', callId, verdict: { kind: 'approve', args } });
  expect((await ask('threads')).rows).toMatchObject([{ id: 't', title: 'Refund me', status: 'approval' }]);
  await expect(approve('c2')).rejects.toMatchObject({ status: 409 });
  await expect(approve('c1', '{}')).rejects.toMatchObject({ status: 422, problems: [{ path: 'amount' }] });
  expect((await run('resume', { threadId: 't' })).status).toBe('approval');
  expect(app.refunds).toEqual([]);

  const { steps } = await approve('c1', '{"amount":7}');
  expect(steps[0].edits).toEqual([{ path: 'amount', before: '20', after: '7' }]);
  expect(app.refunds).toEqual([{ amount: 7, userId: 'u1' }]);
  expect((await app.agent.threads.read('t'))!.status).toBe('finished');
});

test("reaches only the threads and runs of the context's scope", async () => {
  const more = [tool('hang', never)];
  const { ask, call, until } = await inspect(shop([calls('hang')], { more, scope: ({ userId }) => [userId] }));
  const waiting = await call('refund', { amount: 5 });
  const runId = await ask('send', hello);
  await until(runId, ({ steps }) => steps.length === 2);
  const context = { userId: 'u2' };
  expect((await ask('thread', { threadId: 't', context })).view).toBeNull();
  expect((await ask('threads', { context })).rows).toEqual([]);
  expect(await ask('changes', { since: -1, context })).toMatchObject({ ids: [], runs: [] });
  await expect(ask('decide', { runId: waiting.id, verdict: { kind: 'approve' }, context })).rejects.toMatchObject({
    status: 409,
  });
  await ask('stop', { runId, context });
  await ask('cancel', { threadId: 't', context });
  expect((await ask('thread', { threadId: 't' })).view.status).toBe('running');
});

test('takes no message that would deny a call which the page has not shown', async () => {
  const { opened, open } = gate();
  const asked = gate();
  const app = shop([() => (asked.open(), opened), 'Dropped.']);
  const { ask, run } = await inspect(app);
  const asking = app.agent.invoke('Refund me', { threadId: 't', context: app.context });
  await asked.opened;
  await expect(ask('send', hello)).rejects.toMatchObject({
    status: 409,
    message: expect.stringContaining('under way'),
  });
  open(calls(['refund', { amount: 20 }, 'c1']));
  await asking;
  await expect(ask('send', hello)).rejects.toMatchObject({ status: 409, message: expect.stringContaining('refund') });
  const { steps } = await run('send', { ...hello, seen: ['c1'] });
  expect(steps).toMatchObject([{ name: 'refund', args: '{"amount":20}', status: 'denied' }, { text: 'Dropped.' }]);
});

test('names a run that the application cancels as stopped', async () => {
  const app = shop([calls('hang')], { more: [tool('hang', never)] });
  const { ask, until } = await inspect(app);
  const id = await ask('send', hello);
  await until(id, ({ steps }) => steps[1]?.received);
  await app.agent.cancel('t');
  expect((await until(id)).status).toBe('cancelled');
});

test("shows the requests that a model's client sends again by itself", async () => {
  let count = 0;
  const chunk = { choices: [{ index: 0, delta: { content: 'Hi.' }, finish_reason: 'stop' }] };
  const server = createServer((_, response) => {
    if (count++ === 0) response.writeHead(429, { 'retry-after-ms': '1' }).end('{}');
    else
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const model = initChatModel('compatible:m', { baseURL: `http://127.0.0.1:${(server.address() as any).port}/v1` });
  const { steps } = await (await inspect(shop([], { model }))).run('send', hello);
  server.close().closeAllConnections();
  expect(steps).toMatchObject([{ status: 'success', marks: ['retried'], failures: ['HTTP 429'], text: 'Hi.' }]);
});

test.each([
  ['threw', () => Promise.reject(new Error('Down')), {}],
  ['error', () => Promise.reject(new ToolException('Sold out')), { handleToolError: true }],
  ['unknown', () => Promise.reject(new UnknownOutcomeException('No answer')), {}],
  ['timedOut', never, { timeoutMs: 1 }],
  ['unauthorized', never, { authorize: () => false }],
  ['invalid', never, { schema: { type: 'object', required: ['id'] } }],
  ['invalid', never, { enabled: () => false }],
])('names a call that ended as %s, in the timeline and in the thread', async (status, method, options) => {
  const { ask, run } = await inspect(shop([calls('act'), 'Done.'], { more: [tool('act', method, options)] }));
  expect((await run('send', hello)).steps[1].status).toBe(status);
  expect((await ask('thread', { threadId: 't' })).view.items[2].status).toBe(status);
});

test('keeps apart the calls of two scripts that run at once', async () => {
  const script = (query) => [
    'run_code',
    { code: `return tools.search_products({ query: '${query}', limit: '2' })` },
    query,
  ];
  const { run } = await inspect(shop([calls(script('a'), script('b')), 'Done.'], { codeMode: true }));
  const { steps } = await run('send', hello);
  const inner = steps.filter(({ depth }) => depth === 1).sort((a, b) => a.callId.localeCompare(b.callId));
  expect(inner).toMatchObject(
    ['a', 'b'].map((query) => ({
      callId: `${query}/1`,
      status: 'success',
      received: `{"query":"${query}","limit":2}`,
    })),
  );
  expect(steps).toHaveLength(6);
});

test('says how to get an agent when there is none', async () => {
  const { ask } = await inspect({ tools: shop().tools });
  await expect(ask('send', hello)).rejects.toMatchObject({ message: expect.stringContaining('--model') });
});

test('a message denies no call that began to wait just before it got the thread', async () => {
  const app = shop([calls(['refund', { amount: 20 }, 'c1'])]);
  const { run } = await inspect(app);
  const { threads } = app.agent.settings;
  const acquire = threads.acquire.bind(threads);
  jest.spyOn(threads, 'acquire').mockImplementationOnce(async (ref, options) => {
    await app.agent.invoke('Refund me', { threadId: 't', context: app.context });
    return acquire(ref as any, options);
  });

  expect((await run('send', hello)).error.message).toContain('refund has begun to wait');
  expect(await app.agent.threads.read('t', { context: app.context })).toMatchObject({
    messages: { length: 2 },
    pending: [{ id: 'c1' }],
  });
});
