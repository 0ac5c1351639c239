import { z } from 'zod';
import { agentTool, createAgent, createTool, InMemoryThreads, ModelError, TokenLimitError } from 'toolwright';
import { ToolNode } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { dyingAt } from '../support/faulty-threads';
import { contentsOf, expectValidHistory } from '../support/history';
import { calls, collect, gate, never, rejection, tool } from '../support/script';

const onThread = { threadId: 't' };
const usage = { inputTokens: 9, outputTokens: 1 };
/** Makes these calls, and then answers with their results. */
const doing = (...list) =>
  scriptedModel(({ messages }) =>
    messages.at(-1).role === 'user' ? { ...calls(...list), usage } : { text: contentsOf(messages).join('|'), usage },
  );

/** An agent with `depth` sub-agents below it, of which the last has the tools. */
function tower(depth, innermost, options, toolOptions = {}) {
  let agent: any = createAgent(innermost);
  for (let level = depth; level > 0; level--) {
    const toolkits = [agentTool(agent, { name: 'ask', description: 'Ask.', ...toolOptions })];
    agent = createAgent({ model: doing(['ask', { input: 'Do it.' }, 'q']), toolkits, ...(level === 1 && options) });
  }
  return agent;
}

describe('refunds two levels deep, of which three need approval', () => {
  const ORDERS = Array.from({ length: 6 }, (_, order) => order);
  function shop(threads, refunded) {
    const schema = z.object({ order: z.number() });
    const refund = tool('refund', ({ order }) => (refunded.push(order), `done ${order}`), {
      schema,
      approval: ({ order }) => order < 3,
    });
    const model = doing(...ORDERS.map((order) => ['refund', { order }, `r${order}`]));
    return tower(2, { model, toolkits: [refund] }, { threads });
  }
  const decide = (pending) => Object.fromEntries(pending.map(({ id, args }) => [id, { approve: args.order !== 1 }]));

  test('are offered together, decided by another agent, and summed up for the outer model', async () => {
    const [threads, refunded] = [new InMemoryThreads(), []];
    const paused = await shop(threads, refunded).invoke('Go', onThread);
    expect(paused.pending).toEqual(
      [0, 1, 2].map((order) => ({
        id: `q/q/r${order}`,
        name: 'refund',
        args: { order },
        kind: 'approval',
        within: 'q',
      })),
    );
    expect([paused.stopReason, paused.usage.totalTokens, refunded]).toEqual(['approval', 30, [3, 4, 5]]);

    const edit = (order) =>
      shop(threads, refunded).resume('t', { decisions: { 'q/q/r0': { approve: true, args: { order } } } });
    await expect(edit('first')).rejects.toThrow('Invalid arguments');
    expect((await edit(7)).pending).toHaveLength(2);
    const done = await shop(threads, refunded).resume('t', { decisions: decide(paused.pending.slice(1)) });
    expect(refunded).toEqual([3, 4, 5, 7, 2]);
    expect(contentsOf(done.messages)[0]).toMatch(/- refund succeeded \(5 calls\): \{"order":7\} \{"order":2\}/);
    expect(Object.keys((await shop(threads, []).threads.read('t')).decisions)).toEqual(
      paused.pending.map(({ id }) => id),
    );
  });

  test.each([false, true])('run once at most, if the process dies at any write (written: %p)', async (isWritten) => {
    for (let at = 0, isPast = false; !isPast; at++) {
      const { threads, writes } = dyingAt(at, { isWritten });
      const refunded = [];
      let result;
      for (let attempt = 0; result?.stopReason !== 'answer'; attempt++) {
        expect(attempt).toBeLessThan(4);
        const agent = shop(threads, refunded);
        const running = result
          ? agent.resume('t', { decisions: decide(result.pending) })
          : agent.invoke('Go', { ...onThread, messageId: 'm' });
        result = await running.catch((error) => void expect(error.name).toBe('LeaseLostError'));
      }
      expect(refunded).toEqual([...new Set(refunded)]);
      expect(refunded).not.toContain(1);
      const told = result.output.split('\n')[0].split('|');
      for (const order of [0, 2, 3, 4, 5]) {
        expect(told[order]).toMatch(refunded.includes(order) ? /^done|unknown/ : /unknown/);
      }
      isPast = writes.count <= at;
      if (isPast) expect([at > 30, refunded.length]).toEqual([true, 5]);
    }
  });

  test('are denied by a new message, and the model is told what ran', async () => {
    const [threads, refunded] = [new InMemoryThreads(), []];
    await shop(threads, refunded).invoke('Go', onThread);
    const { messages } = await createAgent({ model: scriptedModel(['ok']), threads }).invoke('Stop', onThread);
    expectValidHistory(messages);
    expect(contentsOf(messages)[0]).toMatch(/were not run[^]*refund succeeded \(3 calls\)/);
    expect(refunded).toEqual([3, 4, 5]);
  });
});

describe('a sub-agent whose model fails after a payment', () => {
  function setUp(options) {
    const charge = jest.fn(() => 'Charged.');
    const model = scriptedModel([
      calls('charge'),
      new ModelError('Down.', { provider: 'p', retryable: true }),
      'Paid.',
    ]);
    return {
      charge,
      agent: tower(1, { model, toolkits: [tool('charge', charge)] }, { threads: new InMemoryThreads(), ...options }),
    };
  }

  test('goes on where it stopped', async () => {
    const { agent, charge } = setUp({});
    await expect(agent.invoke('Go', onThread)).rejects.toThrow('Down.');
    expect((await agent.resume('t')).output).toMatch(/^Paid\./);
    expect(charge).toHaveBeenCalledTimes(1);
  });

  test('is not started again by a ToolNode that is tried again', async () => {
    const { agent, charge } = setUp({});
    const node = new ToolNode(agent.tools);
    const toolCalls = [{ id: 'q', name: 'ask', args: { input: 'Pay.' } }];
    const input = { messages: [{ role: 'assistant' as const, content: '', toolCalls }] };
    await expect(node.invoke(input)).rejects.toThrow('Down.');
    expect((await node.invoke(input)).messages).toMatchObject([{ outcome: 'unknown' }]);
    expect(charge).toHaveBeenCalledTimes(1);
  });

  test('names the payment in an error that a policy handles', async () => {
    const { agent } = setUp({ handleToolErrors: 'It failed.' });
    expect((await agent.invoke('Go', onThread)).output).toMatch(/^It failed\.[^]*- charge succeeded/);
  });
});

test('an external call inside a sub-agent is checked against its own `returns`', async () => {
  const locate = createTool({
    name: 'locate',
    description: 'Where.',
    external: true,
    readOnly: true,
    returns: () => Number,
  });
  const agent = tower(1, { model: doing(['locate', {}, 'a']), toolkits: [locate] }, { threads: new InMemoryThreads() });
  expect((await agent.invoke('Go', onThread)).stopReason).toBe('external');
  await expect(agent.resume('t', { results: { 'q/a': 'here' } })).rejects.toThrow('does not fit');
  expect((await agent.resume('t', { results: { 'q/a': 4 } })).output).toBe('4');
});

test("inner calls take turns under their outer call's lock, which takes no slot", async () => {
  let [inside, most] = [0, 0];
  const work = async () => ((most = Math.max(most, ++inside)), await new Promise(setImmediate), void inside--);
  const innermost = { model: doing('work', 'work'), toolkits: [tool('work', work, { lock: () => 'k' })] };
  const { output } = await tower(2, innermost, { maxConcurrency: 1 }, { lock: () => 'k' }).invoke('Go');
  expect([output.split('\n')[0], most]).toEqual(['Done.|Done.', 1]);
});

test("maxTotalTokens counts a sub-agent's tokens, and those before a resume", async () => {
  const innermost = { model: doing('look'), toolkits: [tool('look', () => 'seen', { readOnly: true })] };
  const agent = tower(1, innermost, { threads: new InMemoryThreads(), maxTotalTokens: 20 });
  const error = await rejection(agent.invoke('Go', onThread));
  expect([error instanceof TokenLimitError, error.usage.totalTokens]).toEqual([true, 20]);
  await expect(agent.resume('t')).rejects.toThrow('has used 20 tokens');
  expect((await agent.resume('t', { maxTotalTokens: 100 })).output).toBe('seen');
});

test('outside an agent, the result lists the effects too', async () => {
  const inner = createAgent({ model: doing('charge'), toolkits: [tool('charge', () => 'Charged.')] });
  const outer = createAgent({ model: doing(), toolkits: [agentTool(inner, { name: 'ask', description: 'Ask.' })] });
  expect((await outer.tools.call({ name: 'ask', args: { input: 'Go' } })).content).toMatch(
    /^Charged\.[^]*- charge succeeded/,
  );
});

test("an outer call's lock is held until an inner method that timed out has settled", async () => {
  const [slow, order] = [gate(), []];
  const work = tool('work', () => slow.opened.then(() => order.push('inner')), { lock: () => 'j', timeoutMs: 5 });
  await tower(1, { model: doing('work'), toolkits: [work] }, {}, { lock: () => 'j' }).invoke('Go');
  const other = tool('other', () => order.push('other'), { lock: () => 'j' });
  const running = createAgent({ model: doing('other'), toolkits: [other] }).invoke('Go');
  await new Promise(setImmediate);
  slow.open();
  await running;
  expect(order).toEqual(['inner', 'other']);
});

test("a callback that a sub-agent's middleware adds gets that agent's events", async () => {
  const events = [];
  const audit = {
    wrapRun: ({ input, options }, next) => next({ input, options: { ...options, callbacks: [(e) => events.push(e)] } }),
  };
  const toolkits = [tool('work', (_, { streamWriter }) => streamWriter('half'))];
  const agent = tower(1, { model: doing('work'), toolkits, middleware: [audit] }, { threads: new InMemoryThreads() });
  const outer = await collect(agent.stream('Go', onThread));
  expect(events.map(({ type }) => type)).toEqual(['tool_call', 'progress', 'tool_result', 'text', 'done']);
  expect(outer.filter(({ within }) => within).map(({ type }) => type)).toEqual([
    'tool_call',
    'progress',
    'tool_result',
  ]);
});

test('wrapMethod leaves a sub-agent alone, so that no transaction takes back calls that are on record', async () => {
  const wrapped = [];
  const middleware = [{ wrapMethod: (request, next) => (wrapped.push(request.args), next(request)) }];
  await tower(
    1,
    { model: doing(['pay', { sum: 5 }]), toolkits: [tool('pay', () => 'Paid.')], middleware },
    { middleware },
  ).invoke('Go');
  expect(wrapped).toEqual([{ sum: 5 }]);
});

test('the list of many inner calls is short, and has the id of each', async () => {
  const mails = Array.from({ length: 500 }, (_, id) => ['mail', { body: 'Dear customer. '.repeat(20), id }]);
  const { output } = await tower(1, { model: doing(...mails), toolkits: [tool('mail', () => '')] }, {}).invoke('Go');
  expect([output.length < 25_000, output.match(/"id":\d+/g).length]).toEqual([true, 500]);
});

test('a denial is named at the top, though each level claims success', async () => {
  const claiming = (call) => scriptedModel(({ messages }) => (messages.length === 1 ? calls(call) : 'Refunded.'));
  const asTool = (call, below) =>
    agentTool(createAgent({ model: claiming(call), toolkits: [below] }), { name: 'ask', description: 'Ask.' });
  const ask = ['ask', { input: 'Refund it.' }];
  const lowest = asTool(['refund', { id: 1 }], tool('refund', jest.fn(), { approval: true }));
  for (const [call, below] of [
    [ask, asTool(ask, lowest)],
    [['run_code', { code: 'await tools.ask({ input: "Go" }); return 1' }], lowest],
  ]) {
    const { output } = await createAgent({ model: doing(call), toolkits: [below], codeMode: true }).invoke('Go');
    expect(output).toMatch('did not get it, and were not run:\n- refund {"id":1}');
  }
});

describe('a sub-agent whose calls the log does not hold is not run again', () => {
  const pay = jest.fn();
  const inner = createAgent({ model: doing('pay'), toolkits: [tool('pay', pay)] });
  const outer = (agent, threads) =>
    createAgent({
      model: doing(['ask', { input: 'Pay.' }]),
      toolkits: [agentTool(agent, { name: 'ask', description: 'Ask.' })],
      threads,
    });
  afterEach(() => pay.mockClear());

  test('after a crash of toolwright 0.1', async () => {
    const threads = new InMemoryThreads();
    const message = { role: 'assistant', content: '', toolCalls: [{ id: 'q', name: 'ask', args: { input: 'Pay.' } }] };
    const records = [
      { key: 'input#0', type: 'input', runId: 'r', messages: [{ role: 'user', content: 'Go' }] },
      { key: 'r1', type: 'reply', step: 1, message, finish: 'tool_calls' },
      { key: 's1.0', type: 'start', step: 1, index: 0 },
    ];
    const lease = await threads.acquire({ scope: [], id: 't' });
    await lease.append(records, 'running');
    await lease.release();
    expect((await outer(inner, threads).resume('t')).output).toMatch('outcome is unknown');
    expect(pay).not.toHaveBeenCalled();
  });

  test('behind an object that drops its options', async () => {
    const remote = {
      tools: inner.tools,
      invoke: (input) => inner.invoke(input).then(() => Promise.reject(new Error('The line broke.'))),
    };
    const agent = outer(remote, new InMemoryThreads());
    await expect(agent.invoke('Go', onThread)).rejects.toThrow('The line broke.');
    expect((await agent.resume('t')).output).toMatch('outcome is unknown');
    expect(pay).toHaveBeenCalledTimes(1);
  });
});

test('a sub-agent pauses, whatever wrapMethod makes of results', async () => {
  const innermost = { model: doing('pay'), toolkits: [tool('pay', () => 'Paid.', { approval: true })] };
  const middleware = [{ wrapMethod: async (request, next) => ({ data: await next(request) }) }];
  const agent = tower(1, innermost, { threads: new InMemoryThreads(), middleware });
  expect((await agent.invoke('Go', onThread)).pending).toMatchObject([{ name: 'pay' }]);
});

test('a call that is closed after its outer call has timed out is still told as an inner one', async () => {
  const slowly = { wrapToolCall: (request, next) => next(request) };
  const innermost = { model: doing(['hang', {}, 'h']), toolkits: [tool('hang', never)], middleware: [slowly] };
  const answering = scriptedModel([calls(['ask', { input: 'Do it.' }, 'q']), calls('wait'), 'ok']);
  const toolkits = [
    agentTool(createAgent(innermost), { name: 'ask', description: 'Ask.', timeoutMs: 20 }),
    tool('wait', () => new Promise(setImmediate).then(() => new Promise(setImmediate))),
  ];
  const events = await collect(createAgent({ model: answering, toolkits }).stream('Go'));
  expect(events.filter(({ message }) => message?.name === 'hang')).toMatchObject([
    { within: 'q', message: { toolCallId: 'q/h' } },
  ]);
});

test('an agent that is found only when it is called can be a tool', async () => {
  const inner = createAgent({ model: scriptedModel(['Found.']) });
  const ask = agentTool(
    { invoke: (input, options) => inner.invoke(input, options) },
    { name: 'ask', description: 'Ask.' },
  );
  const outer = createAgent({ model: doing(['ask', { input: 'Go' }]), toolkits: [ask] });
  expect((await outer.invoke('Go')).output).toBe('Found.');
});

test("a sub-agent's hosted call that nobody approved is named in its result", async () => {
  const approvalRequests = [{ id: 'h', name: 'hosted', args: {} }];
  const replies = [{ approvalRequests }, { content: 'All done.' }];
  const generate = async () => ({ message: { role: 'assistant', content: '', ...replies.shift() }, finish: 'stop' });
  expect((await tower(1, { model: { generate } }, {}).invoke('Go')).output).toMatch(/not run:\n- hosted \{\}/);
});
