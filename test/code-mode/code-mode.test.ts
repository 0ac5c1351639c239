import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Arg, Command, createAgent, Field, Tool, ToolException, Toolkit, toolResult, UsageError } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { CodeToolkit } from 'toolwright/toolkits';
import { resultsOf } from '../support/history';
import { calls, collect, gate, never, rejection, tool } from '../support/script';
import { eventually } from '../toolkits/support/calling';
import { firstLine, resultOf, scripting } from './support/scripts';

class Order {
  @Field({ type: () => String, description: 'Such as A1' }) id;
  @Field({ type: () => Number }) cents;
}

@Toolkit()
class Shop {
  @Tool({ description: 'List the orders of a customer.', readOnly: true, returns: () => [Order] })
  listOrders(@Arg('customer', { type: () => String }) customer) {
    return [100, 250].map((cents, index) => ({ id: `${customer}${index}`, cents }));
  }

  @Tool({ description: 'Refund an order.', handleToolError: true })
  refund(@Arg('id', { type: () => String }) id, @Arg('reason', { type: () => String, optional: true }) _reason) {
    if (id === 'gone') throw new ToolException('There is no such order.');
  }
}

const echo = tool('echo', (args) => args, { readOnly: true });
const declared = ({ tools }) => [...tools.at(-1).description.matchAll(/^ {2}(\w+)\(/gm)].map(([, name]) => name);

describe('what the model is shown', () => {
  test('the tools as they are, and run_code with their declarations', async () => {
    const agent = scripting([], [Shop]);
    await agent.invoke('Hi');
    const { tools } = agent.requests[0];
    expect(tools.map(({ name }) => name)).toEqual(['list_orders', 'refund', 'run_code']);
    expect(tools[2].description).toContain(
      'list_orders(args: { customer: string }): Promise<{ /** Such as A1 */ id: string; cents: number }[]>;',
    );
  });

  test('with tool search, only the loaded tools are declared', async () => {
    const model = scriptedModel([calls(['search_tools', { query: 'customer' }]), 'ok']);
    await createAgent({ model, toolkits: [Shop, echo], codeMode: true, toolSearch: true }).invoke('A refund, please');
    expect(model.requests.map(declared)).toEqual([['refund'], ['refund', 'list_orders']]);
  });

  test('a tool of the application keeps the name run_code', async () => {
    const agent = scripting([], [tool('run_code', () => 1)]);
    await agent.invoke('Hi');
    expect(agent.requests[0].tools.map(({ name }) => name)).toEqual(['run_code', 'run_code_']);
  });

  test.each([
    [{ tools: ['refnud'] }, 'no tool named "refnud"'],
    [{ tool: ['refund'] }, 'no option "tool"'],
    [{ memoryMb: 1 }, 'memoryMb must be'],
    ['yes', 'codeMode must be'],
  ])('codeMode: %j is refused at start-up', (codeMode, message) => {
    expect(() => scripting([], [Shop], { codeMode })).toThrow(UsageError);
    expect(() => scripting([], [Shop], { codeMode })).toThrow(message);
  });

  test("run_code counts towards the provider's limit", () => {
    const model = { ...scriptedModel([]), info: { provider: 'acme', model: 'm', maxTools: 2 } };
    expect(() => createAgent({ model, toolkits: [Shop], codeMode: true })).toThrow(/3 tools.*at most 2/);
  });
});

describe('a script', () => {
  test('works on results as data, and the model gets its logs, its value and its effects', async () => {
    const code = `
      const orders = await tools.list_orders({ customer: 'A' });
      console.log(orders.length, await tools.refund({ id: orders[1].id }));
      return { total: orders[0].cents + orders[1].cents };`;
    const { status, content } = await resultOf(code, [Shop]);
    expect(status).toBe('success');
    expect(content).toBe(
      '2 undefined\n{"total":350}\n\nThese calls ran inside it. Do not repeat them:\n- refund succeeded: {"id":"A1"}',
    );
  });

  test.each([
    'return (await tools.echo({ n: 7 })).n',
    '(await tools.echo({ n: 7 })).n',
    'tools.echo({ n: 7 }).then(({ n }) => n)',
    'async () => (await tools.echo({ n: 7 })).n',
    'async function main() { console.log((await tools.echo({ n: 7 })).n) }\nmain();',
    '[7].forEach(async (n) => console.log((await tools.echo(await tools.echo({ n }))).n))',
    '```javascript\nconst { echo } = tools;\nreturn (await echo({ n: 7 })).n;\n```',
  ])('may be written as %j', async (code) => {
    expect((await resultOf(code, [echo])).content).toBe('7');
  });

  test('gets text as text, whatever it holds, and no artifact', async () => {
    const text = '\ufeff{"a":1}\0\u2028\ud800😀';
    const toolkits = [echo, tool('text', () => toolResult({ content: text, artifact: 'secret' }), { readOnly: true })];
    const code = 'const text = await tools.text(); return JSON.stringify(await tools.echo({ text }))';
    expect(JSON.parse((await resultOf(code, toolkits)).content)).toEqual({ text });
  });

  test('can catch an error result, and the model still hears of it', async () => {
    const code = `try { await tools.refund({ id: 'gone' }) } catch (error) { console.log(error.message) }
      await tools.refund({ id: 'A1', reason: null })`;
    const { content } = await resultOf(code, [Shop]);
    expect(content).toMatch(/^There is no such order.\n\nCalls that gave an error: 1 of 2. .*"gone"/);
    expect(content).toContain('refund: Note: null cannot be set for reason');
  });

  test('that fails names the line, and what it had done', async () => {
    const { status, content } = await resultOf("await tools.refund({ id: 'A1' })\nawait tools.refund({})", [Shop]);
    expect(status).toBe('error');
    expect(content).toMatch(/^ToolError: Invalid arguments[^]*\(line 2\)[^]*- refund succeeded: {"id":"A1"}$/);
  });

  test.each([
    ['{ cents: 0 / 0 }', 'The argument cents is NaN'],
    ['{ at: new Date("soon") }', 'The argument at is NaN'],
    ['{ id: Promise.resolve(1) }', 'is a promise'],
    ['{ ids: new Set([1]) }', 'is a Set'],
    ['"A1", 5', 'takes one object'],
    ['5', 'must be one JSON object'],
  ])('cannot pass %s, which JSON would change', async (args, message) => {
    const run = jest.fn();
    expect((await resultOf(`await tools.pay(${args})`, [tool('pay', run)])).content).toContain(message);
    expect(run).not.toHaveBeenCalled();
  });

  test('raises events within its call, and its calls pass the middleware', async () => {
    const seen = [];
    const middleware = [{ wrapToolCall: (request, next) => (seen.push(request.call.name), next(request)) }];
    const work = tool('work', (_, { streamWriter }) => streamWriter('half'));
    const events = await collect(scripting('await tools.work()', [work], { middleware }).stream('Go.'));
    expect(seen).toEqual(['run_code', 'work']);
    expect(events.filter(({ within }) => within === 'script0').map(({ type }) => type)).toEqual([
      'tool_call',
      'progress',
      'tool_result',
    ]);
  });

  test('writes state when the round ends, and returnDirect has no effect in it', async () => {
    const count = tool('count', (_, { state }) => (seen.push(state.count), new Command({ update: { count: 1 } })), {
      returnDirect: true,
    });
    const seen = [];
    const state = { count: { default: () => 0, reducer: (a, b) => a + b } };
    const result = await scripting('await tools.count(); await tools.count()', [count], { state }).invoke('Go.');
    expect([seen, result.state.count, result.output]).toEqual([[0, 0], 2, 'Finished.']);
  });

  test('can call a tool that needs the sandbox itself', async () => {
    expect((await resultOf('await tools.run_javascript({ code: "typeof tools" })', [CodeToolkit])).content).toBe(
      'undefined',
    );
  });

  test('leaves nothing to the next one, not even its stopped clock', async () => {
    const agent = scripting(['globalThis.left = 1; Date.now()', '[typeof left, Date.now()].join()'], []);
    const before = Date.now();
    const [first, second] = resultsOf((await agent.invoke('Go.')).messages).map(({ content }) => content);
    expect(Number(first)).toBeGreaterThanOrEqual(before);
    expect(second).toMatch(/^undefined,/);
    expect(Number(second.slice(10))).toBeGreaterThan(Number(first));
  });
});

describe('limits', () => {
  test('time in tools is not the script’s, and its own is', async () => {
    const toolkits = [tool('slow', () => sleep(1200, 'slept'))];
    const options = { codeMode: { timeoutMs: 1000 } };
    expect(firstLine(await resultOf('await tools.slow()', toolkits, options))).toBe('slept');
    const { content } = await resultOf('await tools.pay({}); for (;;);', [tool('pay', () => 1)], options);
    expect(content).toMatch(/^The script was stopped at its time limit of 1000 ms.[^]*pay succeeded/);
  });

  test('a result that does not fit in memory stops the script', async () => {
    const toolkits = [tool('big', () => 'x'.repeat(20e6), { readOnly: true })];
    const { content } = await resultOf('(await tools.big()).length', toolkits, { codeMode: { memoryMb: 16 } });
    expect(content).toBe('The script was stopped at its memory limit of 16 MB.');
  });

  test.each([
    ['await Promise.allSettled(Array.from({ length: 1001 }, () => tools.pay()))', 'limit of 1000 calls'],
    ['await Promise.allSettled([tools.pay(), tools.pay({ text: "x".repeat(1e6) })])', '1000000 characters'],
  ])('%s is stopped before any of those calls', async (code, message) => {
    const run = jest.fn();
    expect((await resultOf(code, [tool('pay', run)])).content).toContain(message);
    expect(run).not.toHaveBeenCalled();
  });

  test.each([
    [undefined, 32],
    [1, 1],
  ])('with maxConcurrency %s, %d calls run at once', async (maxConcurrency, most) => {
    const { opened, open } = gate();
    let [running, peak] = [0, 0];
    const work = tool('work', async () => {
      peak = Math.max(peak, ++running);
      if (peak === most) setImmediate(open);
      await opened;
      running--;
    });
    const code = '(await Promise.all(Array.from({ length: 100 }, () => tools.work()))).length';
    expect(firstLine(await resultOf(code, [work], { maxConcurrency }))).toBe('100');
    expect(peak).toBe(most);
  });

  test('an abort reaches the calls under way, and no further one starts', async () => {
    const signals = [];
    const work = tool('work', (_, { signal }) => (signals.push(signal), never()));
    const controller = new AbortController();
    const agent = scripting('await Promise.allSettled(Array.from({ length: 40 }, () => tools.work()))', [work]);
    const ended = rejection(agent.invoke('Go.', { signal: controller.signal }));
    await eventually(() => signals.length === 32);
    controller.abort(new Error('Enough.'));
    expect((await ended).message).toBe('Enough.');
    await resultOf('1', []);
    expect(signals.map(({ aborted }) => aborted)).toEqual(Array(32).fill(true));
  });
});

test('an agent without codeMode loads none of it', async () => {
  const script = `
    require('toolwright').createAgent({ model: require('toolwright/testing').scriptedModel([]) });
    console.log(Object.keys(require.cache).filter((file) => /dist.(sandbox|agent.code-mode)|quickjs/.test(file)))`;
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', script], { cwd: join(__dirname, '../..') });
  expect(stdout).toBe('[]\n');
});

test('a script tells a text from no result, whatever the text', async () => {
  const toolkits = [tool('text', () => 'Done.', { readOnly: true }), tool('nothing', () => {}, { readOnly: true })];
  const code = 'return [typeof (await tools.text()), typeof (await tools.nothing())].join();';
  expect(firstLine(await resultOf(code, toolkits))).toBe('string,undefined');
});

test.each([
  [
    'in an async forEach',
    '[{ a: { id: 1 } }, {}].forEach(async (row) => { await tools.echo(row.a.id ? {} : 0) })',
    /^TypeError: cannot read/,
  ],
  ["in a Set's", 'new Set([1]).forEach(async () => { await tools.echo(); missing() })', /^ReferenceError/],
  ['in the arguments of a call that is not awaited', 'tools.echo({ id: NaN })', /^TypeError: The argument id is NaN/],
])('an error %s fails the script', async (_where, code, error) => {
  expect(await resultOf(`${code}; return 'All paid.'`, [echo])).toMatchObject({
    status: 'error',
    content: expect.stringMatching(error),
  });
});

test('long logs are cut, and the value is kept', async () => {
  const { content } = await resultOf('console.log("x".repeat(500)); return "The total"', [], {
    codeMode: { maxOutputChars: 100 },
  });
  expect(content).toBe(`${'x'.repeat(91)}\n[The output was cut at 91 characters.]\nThe total`);
});

test('nothing runs after an error in an async forEach, and a promise that a callback keeps is its own affair', async () => {
  const wipe = jest.fn();
  await resultOf('[1].forEach(async () => missing()); await tools.echo(); await tools.wipe()', [
    echo,
    tool('wipe', wipe),
  ]);
  expect(wipe).not.toHaveBeenCalled();
  const code =
    'const jobs = [], job = async () => missing(); [0].forEach((at) => (jobs[at] = job())); await Promise.allSettled(jobs); 1';
  expect(await resultOf(code, [])).toMatchObject({ status: 'success', content: '1' });
});
