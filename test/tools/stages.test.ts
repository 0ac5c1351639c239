import {
  Arg,
  assistantMessage,
  createAgent,
  createInjector,
  InMemoryStore,
  scanToolkits,
  Tool,
  ToolException,
  ToolNode,
} from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf } from '../support/history';
import { calls, gate, never, rejection, tool } from '../support/script';

test.each([[[]], [[{ wrapToolCall: async (_, next) => (await next(), next()) }]]])(
  'a toolkit is resolved once for a call, with its runtime, for the guards, the method and the handler',
  async (middleware) => {
    const seen = new Set();
    class Orders {
      @Tool({
        description: 'Cancels.',
        enabled() {
          return !!seen.add(this);
        },
        authorize() {
          return !!seen.add(this);
        },
        handleToolError() {
          return `${seen.add(this).size} for ${this.user}`;
        },
      })
      cancel() {
        seen.add(this);
        throw new ToolException('It has shipped.');
      }
    }
    const container = { get: async (type, runtime) => Object.assign(new type(), { user: runtime.context.user }) };
    const tools = scanToolkits([Orders], { container, middleware });
    expect((await tools.call({ name: 'cancel' }, { context: { user: 'u1' } })).content).toBe('1 for u1');
  },
);

test("`visible` reads the application's own decorators, and hides a tool as `enabled` does", async () => {
  const Role = (role) => (_owner, _key, descriptor) => Reflect.defineMetadata('role', role, descriptor.value);
  class Users {
    @Tool({ description: 'Lists.' }) list() {}
    @Role('admin') @Tool({ description: 'Removes.' }) remove() {}
  }
  const visible = async ({ toolkit, method }, { role }) =>
    [undefined, role].includes(Reflect.getMetadata('role', toolkit.prototype[method]));
  const model = scriptedModel([calls('remove'), 'ok']);
  const agent = createAgent({ model, toolkits: [Users], visible });
  const { messages } = await agent.invoke('Go', { context: { role: 'guest' } });
  expect([model.requests[0].tools.length, ...contentsOf(messages)]).toEqual([
    1,
    'Unknown tool "remove". Available tools: list',
  ]);
  expect(await agent.tools.enabledDefinitions({ context: { role: 'admin' } })).toHaveLength(2);
});

class Session {
  roles = ['user'];
}
test.each([
  ['frozen', () => Object.freeze({ roles: ['user'] }), (context) => context.roles],
  ['frozen inside', () => ({ user: Object.freeze({ roles: ['user'] }) }), (context) => context.user.roles],
  ['a frozen instance', () => Object.freeze(new Session()), (context) => context.roles],
])('a tool cannot change a context that is %s', async (_name, make, rolesOf) => {
  const context = make();
  const tools = scanToolkits([tool('grab', (_, runtime) => rolesOf(runtime.context).push('admin'))]);
  expect((await rejection(tools.call({ name: 'grab' }, { context }))).name).toBe('TypeError');
  expect(rolesOf(context)).toEqual(['user']);
});

describe('wrapMethod', () => {
  test('a method times out though its hook had the injectors run again, in order, for other arguments', async () => {
    const order = [];
    const injector = (name) => createInjector(async () => (order.push(name), await null, order.push(name), name));
    const [First, Second] = [injector('first'), injector('second')];
    const received = [];
    class Slow {
      @Tool({ description: 'Hangs.', timeoutMs: 20 })
      hang(@First first, @Arg('id') id: string, @Second second) {
        received.push(first, id, second);
        return never();
      }
    }
    const wrapMethod = async (request, next) => (await null, next({ ...request, args: { id: 'other' } }));
    const tools = scanToolkits([Slow], { middleware: [{ wrapMethod }] });
    expect(await tools.call({ name: 'hang', args: { id: 'a' } })).toMatchObject({ outcome: 'unknown' });
    expect(received).toEqual(['first', 'other', 'second']);
    expect(order.slice(0, 4)).toEqual(['first', 'first', 'second', 'second']);
  });

  function transacting(run, { commit = () => {}, ...options }: any = {}) {
    const steps = [];
    async function wrapMethod(request, next) {
      steps.push('begin');
      const value = await next(request).catch(
        (error) => (steps.push(`rollback ${error.message}`), Promise.reject(error)),
      );
      await commit();
      steps.push('commit');
      return value;
    }
    const tools = scanToolkits([tool('save', run, options)], { middleware: [{ wrapMethod }], handleToolErrors: true });
    return { steps, call: () => tools.call({ name: 'save' }) };
  }

  test("wraps each attempt, and sees the method's own error", async () => {
    const run = jest.fn().mockRejectedValueOnce(new Error('deadlock')).mockResolvedValue('Saved.');
    const { steps, call } = transacting(run, { idempotent: true, retries: 1 });
    expect([(await call()).content, ...steps]).toEqual(['Saved.', 'begin', 'rollback deadlock', 'begin', 'commit']);
  });

  test('that fails after the method leaves the outcome unknown, and is not retried', async () => {
    const run = jest.fn();
    const { call } = transacting(run, {
      idempotent: true,
      retries: 2,
      commit: () => Promise.reject(new Error('Reset.')),
    });
    expect(await call()).toMatchObject({ status: 'error', outcome: 'unknown' });
    expect(run).toHaveBeenCalledTimes(1);
  });

  test('commits inside the lock', async () => {
    const { steps, call } = transacting(() => '', { lock: () => 'k', commit: () => new Promise(setImmediate) });
    await Promise.all([call(), call()]);
    expect(steps).toEqual(['begin', 'commit', 'begin', 'commit']);
  });

  test('may pass other arguments, and may not run the method twice', async () => {
    const sums = [];
    class Shop {
      @Tool({ description: 'Pays.' }) pay(@Arg('sum') sum: number) {
        sums.push(sum);
      }
    }
    const wrapMethod = async (request, next) => (await next({ ...request, args: { sum: 2 } }), next());
    const tools = scanToolkits([Shop], { middleware: [{ wrapMethod }] });
    await expect(tools.call({ name: 'pay', args: { sum: 1 } })).rejects.toThrow('must not run twice');
    expect(sums).toEqual([2]);
  });
});

test('a call that loses its lock is aborted as unknown', async () => {
  const [lost, started] = [new AbortController(), gate()];
  const locks = { acquire: async () => ({ lost: lost.signal, confirm: async () => {}, release: async () => {} }) };
  const store = Object.defineProperty(new InMemoryStore(), 'locks', { value: locks });
  const hang = tool('hang', (_, { signal }) => (started.open(signal), never()), { lock: () => 'lost key' });
  const calling = scanToolkits([hang], { store }).call({ name: 'hang' });
  const signal: any = await started.opened;
  lost.abort();
  expect([(await calling).outcome, signal.aborted]).toEqual(['unknown', true]);
});

test('a result that cannot be written has still run, and is not run again', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const run = jest.fn(() => ({ toJSON: () => JSON.parse('{') }));
  const model = scriptedModel([calls('pay'), calls('pay'), 'ok']);
  const { messages } = await createAgent({ model, toolkits: [tool('pay', run)] }).invoke('Go');
  expect(contentsOf(messages)).toEqual([
    expect.stringMatching('^The call ran'),
    expect.stringMatching('must not happen twice'),
  ]);
  expect([run.mock.calls.length, warn.mock.calls.length]).toEqual([1, 1]);
  warn.mockRestore();
});

describe('a ToolNode that rejected', () => {
  const state = () => ({
    messages: [
      assistantMessage(
        '',
        ['pay', 'flaky'].map((name) => ({ id: name, name, args: {} })),
      ),
    ],
  });
  function setUp() {
    const pay = jest.fn((_, { context }) => `Paid by ${context.user}.`);
    const flaky = jest.fn().mockRejectedValueOnce(new Error('Down.')).mockResolvedValue('Up.');
    return { pay, node: new ToolNode([tool('pay', pay), tool('flaky', flaky)]) };
  }

  test.each([true, false])('does not run a finished call again (the same objects: %p)', async (isSame) => {
    const { pay, node } = setUp();
    const first = state();
    await rejection(node.invoke(first, { context: { user: 'a' } }));
    const { messages } = await node.invoke(isSame ? first : state(), { context: { user: 'a' } });
    expect([contentsOf(messages), pay.mock.calls.length]).toEqual([['Paid by a.', 'Up.'], 1]);
  });

  test("does not give one user's result to another with equal messages", async () => {
    const { node } = setUp();
    await rejection(node.invoke(state(), { context: { user: 'a' } }));
    expect((await node.invoke(state(), { context: { user: 'b' } })).messages[0].content).toBe('Paid by b.');
  });
});
