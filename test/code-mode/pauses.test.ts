import { setTimeout as sleep } from 'node:timers/promises';
import { agentTool, createTool, InMemoryThreads } from 'toolwright';
import { expectValidHistory, resultsOf } from '../support/history';
import { tool } from '../support/script';
import { firstLine, scripting } from './support/scripts';

const APPROVE = { approve: true };
const approving = ({ pending }) => ({ decisions: Object.fromEntries(pending.map(({ id }) => [id, APPROVE])) });

function desk(code, others = []) {
  const paid = [];
  const pay = tool('pay', (args) => (paid.push(args), 'paid'), { approval: true });
  const threads = new InMemoryThreads();
  const agent = (options = {}) => scripting(code, [pay, ...others], { threads, ...options });
  return { paid, threads, agent, start: () => agent().invoke('Go.', { threadId: 't' }) };
}

test('a pause cannot be caught, and a script goes on from each one', async () => {
  const log = jest.fn();
  const code = 'for (const id of [1, 2]) try { await tools.pay({ id }) } finally { await tools.log() }\nreturn "end"';
  const { paid, agent, start } = desk(code, [tool('log', log)]);
  let result = await start();
  expect(result.pending).toEqual([
    { id: 'script0/1', within: 'script0', kind: 'approval', name: 'pay', args: { id: 1 } },
  ]);
  expect(log).not.toHaveBeenCalled();
  result = await agent().resume('t', approving(result));
  result = await agent().resume('t', approving(result));
  expect([firstLine(resultsOf(result.messages)[0]), paid, log.mock.calls.length]).toEqual([
    'end',
    [{ id: 1 }, { id: 2 }],
    2,
  ]);
});

test('a replay has the same clock, random numbers and order of results', async () => {
  const code = `
    const order = [];
    await Promise.all([60, 1, 30].map(async (ms) => order.push(await tools.wait({ ms }))));
    const first = await Promise.race([tools.wait({ ms: 30 }), tools.wait({ ms: 1 })]);
    const args = { order, first, random: [Math.random(), Math.random()], at: [Date.now(), new Date(), Date()] };
    await tools.pay(args);
    return args;`;
  const wait = jest.fn(({ ms }) => sleep(ms, ms));
  const { paid, agent, start } = desk(code, [tool('wait', wait, { readOnly: true })]);
  const paused = await start();
  const [result] = resultsOf((await agent().resume('t', approving(paused))).messages);
  expect(JSON.parse(firstLine(result))).toEqual(paused.pending[0].args);
  expect(paid).toEqual([paused.pending[0].args]);
  expect(wait).toHaveBeenCalledTimes(5);
  const other = await desk('await tools.pay({ random: Math.random() })').start();
  expect(new Set([...paid[0].random, other.pending[0].args.random]).size).toBe(3);
});

test('more approvals than run at once are offered together, and may be decided in parts', async () => {
  const { paid, agent, start } = desk(
    '(await Promise.all(Array.from({ length: 50 }, (_, id) => tools.pay({ id })))).length',
  );
  const { pending } = await start();
  expect(pending).toHaveLength(50);
  const rest = await agent().resume('t', approving({ pending: pending.slice(40) }));
  expect([rest.pending.length, paid.length]).toEqual([40, 10]);
  expect(firstLine(resultsOf((await agent().resume('t', approving(rest))).messages)[0])).toBe('50');
  expect(new Set(paid.map(({ id }) => id)).size).toBe(paid.length);
});

test('the model hears of an edit, of a denial that ends the script, and of the calls that this leaves', async () => {
  const { paid, agent, start } = desk('await Promise.all([1, 2, 3].map((id) => tools.pay({ id })))');
  await start();
  const decisions = {
    'script0/1': { approve: true, args: { id: 9 } },
    'script0/2': { approve: false, reason: 'Too much.' },
  };
  const { messages, pending } = await agent().resume('t', { decisions });
  const { content } = resultsOf(messages)[0];
  expect(content).toMatch(/^ToolError: The call was denied and not run. Reason: Too much./);
  expect(content).toMatch(
    /A person edited[^]*not run, since the script ended first: pay {"id":3}\n[^]*succeeded: {"id":9}$/,
  );
  expect([paid, pending ?? []]).toEqual([[{ id: 9 }], []]);
});

test('an external call is answered with data', async () => {
  const pick = tool('pick', undefined, { external: true, readOnly: true });
  const { agent, start } = desk('(await tools.pick()).size * 2', [pick]);
  expect((await start()).stopReason).toBe('external');
  const { messages } = await agent().resume('t', { results: { 'script0/1': { size: 21 } } });
  expect(resultsOf(messages)[0].content).toBe('42');
});

test('a script inside a sub-agent inside a script pauses and goes on', async () => {
  const run = jest.fn(() => 'sent');
  const clerk = scripting('await tools.send()', [tool('send', run, { approval: true })]);
  const { agent, start } = desk('await tools.clerk({ input: "Go." })', [
    agentTool(clerk, { name: 'clerk', description: 'Sends.' }),
  ]);
  const paused = await start();
  expect(paused.pending).toMatchObject([{ name: 'send', within: 'script0' }]);
  const [result] = resultsOf((await agent().resume('t', approving(paused))).messages);
  expect(result.content).toMatch(/^Finished.[^]*send succeeded/);
  expect(run).toHaveBeenCalledTimes(1);
});

test('a replay that makes other calls stops before any of them, and before the approved one', async () => {
  const log = jest.fn();
  const { paid, agent, start } = desk('await Promise.all([tools.pay({ id: 1 }), tools.log({ n: 1 })])', [
    tool('log', log),
  ]);
  const paused = await start();
  const code = 'await Promise.all([tools.pay({ id: 1 }), tools.log({ n: 2 }), tools.log({ n: 3 })])';
  const rewrite = (request, next) =>
    next(request.call.name === 'run_code' ? { ...request, call: { ...request.call, args: { code } } } : request);
  const { messages } = await agent({ middleware: [{ wrapToolCall: rewrite }] }).resume('t', approving(paused));
  expect(resultsOf(messages)[0].content).toMatch(/did not make the same calls[^]*not run.*pay {"id":1}/);
  expect([paid, log.mock.calls.length]).toEqual([[], 1]);
});

test('a new message closes a paused script, and the model is told what it had done', async () => {
  const { paid, agent, start } = desk('await tools.log({ n: 1 }); await tools.pay({})', [tool('log', () => {})]);
  await start();
  const { messages } = await agent().invoke('Never mind.', { threadId: 't' });
  expectValidHistory(messages);
  expect(resultsOf(messages)[0].content).toMatch(/not run[^]*log succeeded: {"n":1}/);
  expect(paid).toEqual([]);
});

test('an external call that a failed script never handed over may be made again', async () => {
  const sign = createTool({ name: 'sign', description: 'Signs.', external: true });
  const broken = 'const signing = tools.sign(); await tools.note(); throw new Error("A slip.");';
  const { start } = desk([broken, 'await tools.sign()'], [sign, tool('note', () => sleep(5))]);
  const { messages, pending } = await start();
  expect(resultsOf(messages)[0].content).not.toMatch('unknown');
  expect(pending).toMatchObject([{ id: 'script1/1', name: 'sign', kind: 'external' }]);
});
