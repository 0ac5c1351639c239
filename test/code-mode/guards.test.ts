import { setImmediate } from 'node:timers/promises';
import { Exclude } from 'class-transformer';
import { agentTool, Args, InMemoryThreads, Tool, Toolkit, UnknownOutcomeException } from 'toolwright';
import { resultsOf } from '../support/history';
import { never, rejection, tool } from '../support/script';
import { firstLine, resultOf, scripting } from './support/scripts';

const attempt = (call) => `try { return await ${call} } catch (error) { return error.message }`;

test.each([
  ['disabled', { enabled: () => false }, {}],
  ['not visible', {}, { visible: ({ name }) => name !== 'wipe' }],
  ['not listed in codeMode', {}, { codeMode: { tools: ['ping'] } }],
])('a tool that is %s is neither declared nor called', async (_, toolOptions, options) => {
  const run = jest.fn();
  const agent = scripting(attempt('tools.wipe()'), [tool('ping', run), tool('wipe', run, toolOptions)], options);
  const [result] = resultsOf((await agent.invoke('Go.')).messages);
  expect(firstLine(result)).toBe('Unknown tool "wipe". Available tools: ping');
  expect(agent.requests[0].tools.at(-1).description).not.toContain('wipe');
  expect(run).not.toHaveBeenCalled();
});

test.each(['run_code', 'read_result', 'search_tools', 'constructor', '__proto__'])(
  '%s is out of reach',
  async (name) => {
    const result = await resultOf(attempt(`tools.${name}({ code: '1' })`), [], { toolSearch: true });
    expect(firstLine(result)).toBe(`Unknown tool "${name}". No tool is available.`);
  },
);

test.each([
  [{ authorize: ({ id }, { context }) => id === context.userId }, 'not authorized'],
  [{ approval: true }, 'nobody can be asked'],
])('a call that a guard refuses does not run', async (guard, message) => {
  const run = jest.fn();
  const result = await resultOf(
    attempt('tools.pay({ id: "u2" })'),
    [tool('pay', run, guard)],
    {},
    { context: { userId: 'u1' } },
  );
  expect(result.content).toContain(message);
  expect(run).not.toHaveBeenCalled();
});

test('a script sees nothing of the context, of an excluded field or of what middleware masks', async () => {
  class User {
    name = 'Ada';
    card = '4111';
    @Exclude() hash = 'secret-hash';
  }
  const tenants = [];
  @Toolkit()
  class Users {
    @Tool({ description: 'Get the user.', readOnly: true })
    user(
      @Args({ type: 'object', properties: { tenant: { type: 'string' } } }, { fromContext: ['tenant'] }) { tenant },
    ) {
      tenants.push(tenant);
      return { users: [new User()] };
    }
  }
  const mask = async (request, next) => {
    const result = await next(request);
    return request.call.name === 'user' ? { ...result, content: result.content.replace('4111', '****') } : result;
  };
  const code = `
    console.log(await tools.user());
    await tools.user({ tenant: 'other' }).catch(() => {});
    console.log(Object.keys(globalThis), typeof context, typeof runtime, typeof process)`;
  const agent = scripting(code, [Users], { middleware: [{ wrapToolCall: mask }] });
  const { messages } = await agent.invoke('Go.', { context: { tenant: 'secret-tenant' } });
  expect(resultsOf(messages)[0].content.split('\n').slice(0, 2)).toEqual([
    '{"users":[{"name":"Ada","card":"****"}]}',
    '["console","tools"] undefined undefined undefined',
  ]);
  expect(new Set(tenants)).toEqual(new Set(['secret-tenant']));
  expect(JSON.stringify(agent.requests)).not.toContain('secret-');
});

const RETRYING =
  'for (let i = 0; i < 3; i++) try { return await tools.pay({ id: 1 }) } catch { await tools.log() } finally { await tools.log() }';

test.each([
  ['a time-out', never, { timeoutMs: 20 }],
  ['an UnknownOutcomeException', () => Promise.reject(new UnknownOutcomeException('The line broke.')), {}],
])('%s cannot be caught, and a second script cannot repeat the call', async (_, method, options) => {
  const [pay, log] = [jest.fn(method), jest.fn()];
  const agent = scripting([RETRYING, attempt('tools.pay({ id: 1 })')], [tool('pay', pay, options), tool('log', log)]);
  const [first, second] = resultsOf((await agent.invoke('Go.')).messages);
  expect(first.content).toMatch(
    /^The script was stopped at its call of pay: [^]*- pay has an unknown outcome: {"id":1}$/,
  );
  expect(second.content).toMatch(/^The call was not run: the outcome of an identical, earlier call is unknown/);
  expect([pay.mock.calls.length, log.mock.calls.length]).toEqual([1, 0]);
});

test('after an unknown outcome, the calls that wait for their turn do not start', async () => {
  const pay = jest.fn(() => Promise.reject(new UnknownOutcomeException('The line broke.')));
  await resultOf('await Promise.allSettled(Array.from({ length: 99 }, (_, id) => tools.pay({ id })))', [
    tool('pay', pay),
  ]);
  expect(pay.mock.calls.length).toBeLessThanOrEqual(32);
});

test('an error that no policy handles fails the run, and its text reaches neither script nor model', async () => {
  const [pay, log] = [jest.fn(() => Promise.reject(new Error('password=hunter2'))), jest.fn()];
  const agent = scripting(RETRYING, [tool('pay', pay), tool('log', log)], { threads: new InMemoryThreads() });
  expect((await rejection(agent.invoke('Go.', { threadId: 't' }))).message).toBe('password=hunter2');
  const [result] = resultsOf((await agent.resume('t')).messages);
  expect(result.content).toMatch(/^The script was stopped at its call of pay: The tool failed[^]*- pay failed/);
  expect(JSON.stringify(agent.requests)).not.toContain('hunter2');
  expect([pay.mock.calls.length, log.mock.calls.length]).toEqual([1, 0]);
});

test("calls under their parent's lock do not wait for it, and still go one at a time", async () => {
  const steps = [];
  const lock = () => 'account';
  const move = tool(
    'move',
    async () => {
      steps.push('in');
      await setImmediate();
      steps.push('out');
    },
    { lock, timeoutMs: 20_000 },
  );
  const clerk = scripting('await Promise.all([tools.move(), tools.move(), tools.move()])', [move]);
  const toolkits = [agentTool(clerk, { name: 'clerk', description: 'Moves money.', lock }), move];
  const result = await resultOf('await Promise.all([tools.clerk({ input: "Go." }), tools.move()])', toolkits);
  expect(result.status).toBe('success');
  expect(steps.join(' ')).toBe('in out in out in out in out');
});
