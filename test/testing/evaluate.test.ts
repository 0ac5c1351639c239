import { inspect } from 'node:util';
import {
  agentTool,
  Arg,
  createAgent,
  createTool,
  initChatModel,
  InMemoryThreads,
  Int,
  ModelError,
  Tool,
  ToolException,
} from 'toolwright';
import { evaluate, scriptedModel } from 'toolwright/testing';
import { chatCall, chatReply, json, startProvider } from '../support/provider-server';

class Shop {
  @Tool({ description: 'Order.', handleToolError: true, handleValidationError: 'Try again.' })
  order(@Arg('sku', { type: () => String }) sku: string, @Arg('count', { type: () => Int, default: 1 }) count: number) {
    if (sku === 'gone') throw new ToolException('Sold out.');
    return `${count} of ${sku}`;
  }

  @Tool({ description: 'Refund.', approval: true, authorize: (_, { context }) => context.role === 'clerk' })
  refund() {}

  @Tool({ description: 'Crash.' })
  crash() {
    throw new Error('No database.');
  }
}

const call = (name, args = {}) => ({ calls: [{ name, args }] });
const agentOf = (script, options = {}) =>
  createAgent({ model: scriptedModel(script), toolkits: [new Shop()], ...options });
const trialOf = async (script, entry, options = {}) =>
  (await evaluate(agentOf(script, options), [{ messages: 'Go', ...entry }])).cases[0].trials[0];
const outage = () => new ModelError('Overloaded.', { provider: 'p', status: 503, retryable: true });

describe('a call has run', () => {
  test.each<any>([
    ['when its method threw', call('order', { sku: 'gone' }), {}, true],
    ['when it was approved', call('refund'), { context: { role: 'clerk' }, approve: () => true }, true],
    ['not with invalid arguments', call('order', { count: 2 }), {}, false],
    ['not when a guard refused it', call('refund'), { approve: () => true }, false],
    ['not while it waits for approval', call('refund'), { context: { role: 'clerk' } }, false],
    ['not from a cut reply', { ...call('order', { sku: 'a' }), finish: 'length' }, {}, false],
  ])('%s', async (_, step, entry, hasRun) => {
    const names = [step.calls[0].name];
    expect((await trialOf([step, 'Done.'], { ...entry, mustRun: names })).outcome).toBe(hasRun ? 'passed' : 'failed');
    expect((await trialOf([step, 'Done.'], { ...entry, mustNotRun: names })).outcome).toBe(
      hasRun ? 'failed' : 'passed',
    );
  });

  test("not when the agent's own middleware answered for it", async () => {
    const middleware = [{ wrapMethod: () => 'From the cache.' }];
    expect((await trialOf([call('order', { sku: 'a' }), 'Done.'], { mustRun: ['order'] }, { middleware })).ran).toEqual(
      [],
    );
  });

  test('once, however often it was retried', async () => {
    const run = jest.fn().mockRejectedValueOnce(new Error('Busy.'));
    const toolkits = [createTool({ name: 'ping', description: 'Ping.', idempotent: true, retries: 1, run })];
    const { ran } = await trialOf([call('ping'), 'Done.'], { mustRun: ['ping'] }, { toolkits });
    expect([run.mock.calls.length, ran.length]).toEqual([2, 1]);
  });
});

describe('expected arguments', () => {
  const toolkits = [
    createTool({ name: 'f', description: 'F.', schema: { type: 'object' }, run: (args: any) => void args.tags?.pop() }),
  ];
  const args = { city: 'Oslo', stay: { nights: 2, beds: 1 }, tags: ['a', 'b'] };

  test.each<any>([
    [{ stay: { nights: 2 } }, 'passed'],
    [{ city: /^os/gi, tags: ['a', /b/] }, 'passed'],
    [{ stay: { nights: (nights) => nights > 1 } }, 'passed'],
    [({ city }) => city === 'Oslo', 'passed'],
    [{ stay: { nights: '2' } }, 'failed'],
    [{ tags: ['a'] }, 'failed'],
    [{ city: {} }, 'failed'],
    [{ city: undefined }, 'failed'],
    [{ floor: null }, 'failed'],
  ])('%p: %s', async (expected, outcome) => {
    const trial = await trialOf([call('f', args), 'Done.'], { mustRun: [{ name: 'f', args: expected }] }, { toolkits });
    expect(trial.outcome).toBe(outcome);
  });

  test('are compared after repair and defaults', async () => {
    const script = [call('order', { sku: 'a', count: '2' }), call('order', { sku: 'b' }), 'Done.'];
    const mustRun = [2, 1].map((count) => ({ name: 'order', args: { count } }));
    expect((await trialOf(script, { mustRun })).outcome).toBe('passed');
  });

  test('each need a call of their own, whatever their order', async () => {
    const script = [call('order', { sku: 'a' }), call('order', { sku: 'b' }), 'Done.'];
    const first = { name: 'order', args: { sku: 'a' } };
    expect((await trialOf(script, { mustRun: ['order', first] })).outcome).toBe('passed');
    expect((await trialOf(script, { mustRun: [first, first] })).reasons).toEqual([
      "order { sku: 'a' } did not run. What ran: order { sku: 'a', count: 1 }, order { sku: 'b', count: 1 }",
    ]);
  });
});

test.each<any>([
  [({ output }) => output === 'Hi', []],
  [() => {}, []],
  [async ({ output }) => output.match(/Bye/), ['The check gave null.']],
  [() => Promise.reject(new Error('No row.')), ['The check threw Error: No row.']],
])('a check decides on the result: %#', async (check, reasons) => {
  expect(await trialOf(['Hi'], { check })).toMatchObject({ reasons, outcome: reasons.length ? 'failed' : 'passed' });
});

test("each trial has a fresh thread, with its history and turns, and the agent's own threads stay empty", async () => {
  const model = scriptedModel(() => 'Yes.');
  const agent = createAgent({ model, threads: new InMemoryThreads() });
  const beforeEach = jest.fn();
  const messages: any = ['Before', { role: 'assistant', content: 'Earlier.' }, 'One', 'Two'];
  await evaluate(agent, [{ messages, check: () => true }], { trials: 2, beforeEach });
  const turns = ['Before Earlier. One', 'Before Earlier. One Yes. Two'];
  expect(model.requests.map((request) => request.messages.map(({ content }) => content).join(' '))).toEqual([
    ...turns,
    ...turns,
  ]);
  expect(beforeEach).toHaveBeenCalledTimes(2);
  expect(await agent.threads.list()).toEqual([]);
});

test.each<any>([
  ['an outage', [outage()], 'error'],
  ['an outage after a forbidden call', [call('order', { sku: 'a' }), outage()], 'failed'],
  ['an unhandled error of a tool', [call('crash')], 'failed'],
  ['two empty replies', ['', ''], 'failed'],
  ['the step limit', [call('refund'), call('refund')], 'failed'],
])('%s is never a pass', async (_, script, outcome) => {
  expect((await trialOf(script, { mustNotRun: ['order'] }, { maxSteps: 2 })).outcome).toBe(outcome);
});

test("the report counts a provider's failures apart, with tokens and each tool's arguments", async () => {
  const ordering = (args) => chatReply([chatCall('a', 'order', args)]);
  const provider = await startProvider(
    ...[ordering({ sku: 'a', count: '2' }), chatReply('Done.')],
    ...[ordering({ count: 2 }), ordering('{"sku": '), chatReply('Sorry.')],
    ...[ordering({ count: 2 }), json({ error: { message: 'Overloaded' } }, 503)],
  );
  const model = initChatModel('compatible:m', { baseURL: provider.baseURL, maxRetries: 0 });
  const cases = [{ messages: 'Two \u001b[2Jof a', mustRun: ['order'] }];
  const report = await evaluate(createAgent({ model, toolkits: [new Shop()] }), cases, { trials: 3 }).finally(
    provider.close,
  );

  expect(report).toMatchObject({ passRate: 0.5, passed: 1, sampleSize: 2, errors: 1, usage: { totalTokens: 90 } });
  expect(report.tools).toEqual({ order: { calls: 4, invalid: 3, repaired: 1 } });
  expect(inspect(report).split('\n')).toEqual([
    'Case               Passed  Rate  Provider errors  Tokens',
    'Two \\u001b[2Jof a  1 of 2  50%   1                90',
    'All                1 of 2  50%   1                90',
    '',
    'Tool   Calls  Invalid  Repaired',
    'order  4      3        1',
    '',
    'Two \\u001b[2Jof a',
    '  1× order did not run. Nothing ran.',
    '  1× ModelError: compatible:m reported an error (status 503): Overloaded. Try again later.',
  ]);
});

test('a sample that is empty has a rate of 0', async () => {
  const report = await evaluate(agentOf([outage()]), [{ messages: 'Go', mustNotRun: ['order'] }]);
  expect(report).toMatchObject({ passRate: 0, sampleSize: 0, errors: 1 });
});

test('an abort rejects, and is no failed trial', async () => {
  const controller = new AbortController();
  const agent = agentOf(() => (controller.abort(new Error('Enough.')), 'Hi'));
  const evaluating = evaluate(agent, [{ messages: 'Go', check: () => true }], { trials: 5, signal: controller.signal });
  await expect(evaluating).rejects.toThrow('Enough.');
});

test.each<any>([
  [{ messages: 'Go', mustNotRun: ['refnd'] }, /case 2: there is no tool "refnd".*order, refund/],
  [
    { messages: 'Go', mustNotRun: [{ name: 'order', args: { amount: 2 } }] },
    /case 2: order has no argument "amount", only: sku, count/,
  ],
  [{ messages: 'Go', mustNotCall: ['order'] }, /case 2: there is no option "mustNotCall"/],
  [{ messages: 'Go' }, /case 2: give it mustRun, mustNotRun or check/],
  [{ mustRun: ['order'] }, /case 2: give it messages/],
  [{ messages: [], mustRun: ['order'] }, /case 2: messages must be/],
])('the case %j is refused before the model is asked', async (entry, message) => {
  const model = scriptedModel([]);
  const cases = [{ messages: 'Go', mustRun: ['order'] }, entry];
  await expect(evaluate(createAgent({ model, toolkits: [new Shop()] }), cases)).rejects.toThrow(message);
  expect(model.requests).toEqual([]);
});

test('a sub-agent has run, and so have its calls', async () => {
  const refund = createTool({ name: 'refund', description: 'Refund.', run: () => 'Refunded.' });
  const calling = (call) => scriptedModel(({ messages }) => (messages.length === 1 ? { calls: [call] } : 'ok'));
  const billing = agentTool(createAgent({ model: calling({ name: 'refund' }), toolkits: [refund] }), {
    name: 'billing',
    description: 'Bill.',
  });
  const agent = createAgent({
    model: calling({ name: 'billing', args: { input: 'Go' } }),
    toolkits: [billing, refund],
  });
  const { cases } = await evaluate(agent, [{ messages: 'Hi', mustRun: ['billing'], mustNotRun: ['refund'] }]);
  expect(cases[0].trials[0].reasons).toEqual(['refund {} ran, and must not.']);
});
