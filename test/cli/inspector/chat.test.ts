import { calls, tool } from '../../support/script';
import { inspect } from './client';
import { shop } from './shop';

const hello = { threadId: 't', text: 'Hello' };

test('records the model calls, tool calls and state changes of a run in order', async () => {
  const order = calls(['place_order', { lines: [{ sku: 'A', quantity: 1 }] }]);
  const { run } = await inspect(shop([{ ...order, usage: { inputTokens: 70, outputTokens: 9 } }, 'Ordered it.']));
  const { status, stopReason, steps } = await run('send', hello);
  expect([status, stopReason]).toEqual(['finished', 'answer']);
  expect(steps).toMatchObject([
    { kind: 'model', tools: 'search_products, place_order, refund', usage: { inputTokens: 70 }, finish: 'tool_calls' },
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
  expect((await run('send', hello)).steps).toMatchObject([{ error: { message: 'Error: Busy' } }, { text: 'Hi.' }]);
});

test('keeps the steps of concurrent runs apart', async () => {
  const script = ({ messages }) => (messages.length > 2 ? 'Done.' : calls(['echo', { text: messages[1].content }]));
  const more = [tool('echo', ({ text }) => new Promise((resolve) => setTimeout(resolve, 20, text)))];
  const { run } = await inspect(shop(script, { more }));
  const runs = await Promise.all(['a', 'b', 'c'].map((text) => run('send', { threadId: text, text })));
  expect(runs.map(({ steps }) => steps.flatMap(({ result }) => result ?? []))).toEqual([['a'], ['b'], ['c']]);
});

test('decides on a thread that the application itself paused', async () => {
  const app = shop([calls(['refund', { amount: 20 }, 'c1']), 'Refunded.']);
  await app.agent.invoke('Refund me', { threadId: 't', context: app.context });
  const { ask, run } = await inspect(app);
  const resume = (decisions) => run('resume', { threadId: 't', decisions });
  expect((await ask('threads', { offset: 0 })).rows).toMatchObject([{ id: 't', status: 'approval' }]);
  await expect(resume({ c2: { approve: true } })).rejects.toMatchObject({ status: 409 });
  await expect(resume({ c1: { approve: true, args: {} } })).rejects.toMatchObject({ status: 422 });
  expect((await resume({})).status).toBe('approval');
  expect(app.refunds).toEqual([]);

  const { steps } = await resume({ c1: { approve: true, args: { amount: 7 } } });
  expect(steps[0].edits).toEqual([{ path: 'amount', before: '20', after: '7' }]);
  expect(app.refunds).toEqual([{ amount: 7, userId: 'u1' }]);
  expect((await app.agent.threads.read('t'))!.status).toBe('finished');
});

test("reaches only the threads of the context's scope", async () => {
  const { ask, run } = await inspect(shop(['Hi.'], { scope: ({ userId }) => [userId] }));
  await run('send', hello);
  const context = { userId: 'u2' };
  expect((await ask('thread', { threadId: 't' })).messages).toHaveLength(2);
  expect(await ask('thread', { threadId: 't', context })).toBeNull();
  expect((await ask('threads', { offset: 0, context })).rows).toEqual([]);
});

test('says how to get an agent when there is none', async () => {
  const { ask } = await inspect({ tools: shop().tools });
  await expect(ask('send', hello)).rejects.toMatchObject({ message: expect.stringContaining('--model') });
});
