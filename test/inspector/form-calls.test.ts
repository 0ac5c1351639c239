import { Command, toolResult } from 'toolwright';
import { tool } from '../support/script';
import { inspect } from './client';
import { shop } from './shop';

test('lists each tool with its toolkit, traits and the schema that the model gets', async () => {
  const app = shop();
  const { tools, model, context } = await (await inspect(app)).ask('overview');
  expect(tools).toMatchObject(app.tools.definitions());
  expect(tools.map(({ toolkit, traits }) => [toolkit, ...traits])).toEqual([
    ['Catalog', 'idempotent'],
    ['Catalog'],
    ['Orders'],
    ['Orders', 'needs approval'],
  ]);
  expect({ model, context }).toEqual({ model: 'scripted', context: { userId: 'u1' } });
});

test('records the repairs, progress, result and state change of a call', async () => {
  const { call } = await inspect(shop());
  const { status, steps } = await call('place_order', { lines: [{ sku: 'A', quantity: '2' }] });
  expect(status).toBe('answer');
  expect(steps).toMatchObject([
    {
      repairs: [{ path: 'lines[0].quantity', before: '"2"', after: '2' }],
      progress: ['Reserving stock'],
      result: '{"lines":[{"sku":"A","quantity":2}],"shipping":"standard"}',
    },
    { kind: 'state', changes: [{ path: 'orders', before: '10', after: '11' }] },
  ]);
});

test('gives the feedback that a model would get for invalid or broken arguments', async () => {
  const { call, run } = await inspect(shop());
  expect((await call('search_products', {})).steps[0]).toMatchObject({
    status: 'invalid',
    problems: [{ path: 'query' }],
  });
  expect((await run('call', { name: 'search_products', args: '{"query":' })).steps[0].result).toContain('JSON');
});

test('holds `enabled` to the context of the request', async () => {
  const { ask, call } = await inspect(shop());
  const context = { role: 'admin' };
  expect((await ask('admit')).enabled).not.toContain('set_price');
  expect((await ask('admit', { context })).enabled).toContain('set_price');
  expect((await call('set_price', { price: 3 })).steps[0].result).toContain('Unknown tool');
  expect((await call('set_price', { price: 3 }, { context })).steps[0].result).toBe('Now 3.');
});

test('shows an unhandled error with its stack and its cause', async () => {
  const fail = () => Promise.reject(new Error('No database', { cause: new Error('Refused') }));
  const { call } = await inspect(shop([], { more: [tool('fail', fail)] }));
  const { status, error } = await call('fail');
  expect([status, error.message]).toEqual(['failed', 'Error: No database']);
  expect(error.detail).toMatch(/form-calls\.test\.ts[^]*Refused/);
});

test('shows an artifact or a state that JSON cannot carry', async () => {
  const loop: any = {};
  loop.self = loop;
  const more = [
    tool('artifact', () => toolResult({ content: 'ok', artifact: loop })),
    tool('state', () => new Command({ update: { loop } })),
  ];
  const { call } = await inspect(shop([], { more }));
  expect((await call('artifact')).steps[0].artifact).toContain('Circular');
  expect((await call('state')).steps[1].changes[0].after).toContain('Circular');
});

test("runs the application's middleware, and shows what it changed", async () => {
  const wrapToolCall = async (request, next) => ({
    ...(await next({ ...request, call: { ...request.call, args: { query: 'b' } } })),
    content: 'Redacted',
  });
  const { call } = await inspect(shop([], { middleware: [{ wrapToolCall }] }));
  expect((await call('search_products', { query: 'a' })).steps[0]).toMatchObject({
    edits: [{ path: 'query', before: '"a"', after: '"b"' }],
    result: 'Redacted',
  });
});

describe('a call that needs approval', () => {
  test('runs with the arguments that were shown, whatever middleware makes of it the second time', async () => {
    let amount = 0;
    const wrapToolCall = (request, next) => next({ ...request, call: { ...request.call, args: { amount: ++amount } } });
    const app = shop([], { middleware: [{ wrapToolCall }] });
    const { call, run } = await inspect(app);
    const { id, pending } = await call('refund', { amount: 20 });
    await run('decide', { runId: id, verdict: { kind: 'approve' } });
    expect([pending.args, app.refunds]).toMatchObject([{ amount: 1 }, [{ amount: 1 }]]);
  });

  async function paused() {
    const app = shop();
    const client = await inspect(app);
    const { id, pending } = await client.call('refund', { amount: '20' });
    expect([pending.args, app.refunds]).toEqual([{ amount: 20 }, []]);
    const decide = (verdict) => client.run('decide', { runId: id, verdict, context: { userId: 'other' } });
    return { decide, refunds: app.refunds };
  }

  test('runs once, in its first context, however often it is approved', async () => {
    const { decide, refunds } = await paused();
    const answers = await Promise.allSettled([1, 2, 3].map(() => decide({ kind: 'approve' })));
    expect(answers.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected', 'rejected']);
    expect(refunds).toEqual([{ amount: 20, userId: 'u1' }]);
  });

  test('does not run once it is denied', async () => {
    const { decide, refunds } = await paused();
    const { steps } = await decide({ kind: 'deny', reason: 'Too much' });
    expect(steps).toMatchObject([{ status: 'denied', result: expect.stringContaining('Too much') }]);
    await expect(decide({ kind: 'approve' })).rejects.toMatchObject({ status: 409 });
    expect(refunds).toEqual([]);
  });

  test('goes on waiting after an unclear decision or an invalid edit', async () => {
    const { decide, refunds } = await paused();
    await expect(decide({ kind: 'yes' })).rejects.toMatchObject({ status: 400 });
    await expect(decide({ kind: 'approve', args: null })).rejects.toMatchObject({ status: 400 });
    await expect(decide({ kind: 'approve', args: '{"amount":0}' })).rejects.toMatchObject({ status: 422 });
    const { steps } = await decide({ kind: 'approve', args: '{"amount":5}' });
    expect(steps[0].edits).toEqual([{ path: 'amount', before: '20', after: '5' }]);
    expect(refunds).toEqual([{ amount: 5, userId: 'u1' }]);
  });
});
