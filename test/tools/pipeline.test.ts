import { IsString } from 'class-validator';
import {
  Arg,
  Args,
  createAgent,
  InjectContext,
  InjectRuntime,
  InjectToolCallId,
  Int,
  scanToolkits,
  Tool,
  ToolCallError,
  ToolException,
  ToolInputError,
  UnknownOutcomeException,
  UsageError,
} from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf, resultsOf } from '../support/history';
import { calls, gate, never, rejection, tool } from '../support/script';

const description = 'Does it.';
const call = (toolkit, args?, options?) => {
  const tools = scanToolkits([toolkit]);
  return tools.call({ id: 'c1', name: tools.definitions()[0].name, args }, options);
};
const tick = () => new Promise(setImmediate);

class Orders {
  @Tool({ description })
  order(
    @Arg('count', { type: () => Int }) count: number,
    @Arg('tags', { type: () => [String], optional: true }) tags: string[],
    @InjectContext('userId') userId: string,
    @InjectToolCallId() callId: string,
  ) {
    return { count, tags, userId, callId };
  }
}
const context = { userId: 'secret-user' };

describe('a single tool', () => {
  const order = scanToolkits([Orders]).get('order');

  test("gives the method's own value to invoke, and a message to call", async () => {
    const value = await order.invoke({ count: '2', tags: '["a"]' }, { context });
    expect(value).toEqual({ count: 2, tags: ['a'], userId: 'secret-user', callId: expect.stringMatching(/^\w{9}$/) });
    expect(await order.call({ id: 'c1', name: 'order', args: '{"count":1}' }, { context })).toEqual({
      role: 'tool',
      toolCallId: 'c1',
      name: 'order',
      status: 'success',
      content: '{"count":1,"userId":"secret-user","callId":"c1"}',
    });
  });

  test('throws ToolInputError from invoke, with every problem', async () => {
    const error = await rejection(order.invoke({ count: '5 kg', extra: 1 }, { context }));
    expect(error).toBeInstanceOf(ToolInputError);
    expect(error.problems.map(({ path }) => path).sort()).toEqual(['count', 'extra']);
  });

  test('throws ToolCallError from invoke when the call is refused', async () => {
    const guarded = scanToolkits([tool('a', jest.fn(), { authorize: () => false })]).get('a');
    await expect(guarded.invoke()).rejects.toBeInstanceOf(ToolCallError);
  });

  test('does not let the model fill an injected parameter, and quotes none in feedback', async () => {
    const message = await order.call({ args: { count: 1, userId: 'admin', callId: 'x' } }, { context });
    expect(message.status).toBe('error');
    expect(message.content).not.toMatch(/secret-user|\bat \S+:\d|node_modules/);
  });

  test('fails for the developer when the context lacks a key, whatever the error policy', async () => {
    const lenient = scanToolkits([Orders], { handleToolErrors: true });
    const error = await rejection(lenient.call({ name: 'order', args: { count: 1 } }));
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch('{ context: { userId } }');
  });

  test('takes a JSON Schema beside an injected runtime, and hidden keys from the context', async () => {
    const schema = {
      type: 'object',
      properties: { q: { type: 'string' }, userId: { type: 'string' } },
      required: ['q', 'userId'],
    };
    class Search {
      @Tool({ description })
      search(
        @Args(schema, { fromContext: ['userId'] }) args,
        @InjectRuntime() runtime,
        @InjectContext('x', { optional: true }) x,
      ) {
        return [args, runtime.config.tags, x];
      }
    }
    const search = scanToolkits([Search]).get('search');
    expect(JSON.stringify(search.parameters)).not.toMatch('userId');
    expect(await search.invoke({ q: 'a' }, { context, tags: ['t'] })).toEqual([
      { q: 'a', ...context },
      ['t'],
      undefined,
    ]);
  });

  test('names the tools when asked for one that is not there', () => {
    expect(() => scanToolkits([Orders]).get('odrer')).toThrow('There is no tool named "odrer". The tools are: order');
  });
});

describe('arguments as text', () => {
  test.each(['', ' \r\n', 'null', null, undefined, '"{}"', '""'])(
    'run a tool that takes none when they are %j',
    async (args) => {
      expect(
        await call(
          tool('a', (given) => given),
          args,
        ),
      ).toMatchObject({ status: 'success', content: '{}' });
    },
  );

  test.each(
    [
      ['{"a":', /valid JSON. Received: \{"a":$/],
      ['[1]', /one JSON object/],
      ['{"id":9007199254740993}', /9007199254740993.*too large/],
      ['{"id":1e999}', /too large/],
      [`${'{"a":'.repeat(65)}1${'}'.repeat(65)}`, /64 levels/],
      [`{"a":${'['.repeat(200_000)}${']'.repeat(200_000)}}`, /64 levels/],
      [`{"a":"${'é'.repeat(4.1 * 2 ** 20)}"}`, /8 MiB/],
      [`{"a":"${'x'.repeat(100_000)}`, /x…$/],
    ].map(([args, feedback]) => ({ args, feedback })),
  )('are refused with $feedback', async ({ args, feedback }) => {
    const run = jest.fn();
    const message = await call(tool('a', run), args);
    expect(run).not.toHaveBeenCalled();
    expect(message.content).toMatch(feedback);
    expect(message.content.length).toBeLessThan(400);
  });

  test('keep magnitudes, and digits inside strings', async () => {
    const args = '{"mass":5.97e24,"id":"a \\"9007199254740993\\\\","n":1.50}';
    expect(
      JSON.parse(
        (
          await call(
            tool('a', (given) => given),
            args,
          )
        ).content,
      ),
    ).toEqual(JSON.parse(args));
  });

  test('turn a number into a string only if its spelling is known', async () => {
    const install = tool('a', ({ v }) => v, { schema: { type: 'object', properties: { v: { type: 'string' } } } });
    expect(await call(install, '{"v":1.5}')).toMatchObject({ content: '1.5' });
    expect(await call(install, '{"v":1.10}')).toMatchObject({ status: 'error' });
  });

  test('that are broken go into the history as an empty object', async () => {
    const model = scriptedModel([calls(['a', '{"a":']), 'ok']);
    await createAgent({ model, toolkits: [tool('a', jest.fn())] }).invoke('Go');
    expect(model.requests[1].messages[1].toolCalls[0].args).toEqual({});
  });
});

describe('guards', () => {
  test('a disabled tool is hidden, and answered like one that does not exist', async () => {
    const admin = tool('admin', jest.fn(), {
      enabled: async ({ context }) => context.admin,
      schema: { type: 'object', required: ['x'] },
    });
    const model = scriptedModel([calls('admin', 'ghost'), 'ok', 'ok']);
    const agent = createAgent({ model, toolkits: [admin, tool('open', jest.fn())] });
    const { messages } = await agent.invoke('Go');
    await agent.invoke('Go', { context: { admin: true } });
    expect(contentsOf(messages)).toEqual([
      'Unknown tool "admin". Available tools: open',
      'Unknown tool "ghost". Available tools: open',
    ]);
    expect(model.requests.map(({ tools }) => tools.map(({ name }) => name))).toEqual([
      ['open'],
      ['open'],
      ['admin', 'open'],
    ]);
  });

  test('run in order, with the toolkit as this and the checked arguments', async () => {
    const note = (name, answer) =>
      async function (this: any, args) {
        this.seen.push([name, args.n]);
        return answer;
      };
    class Guarded {
      seen = [];
      @Tool({
        description,
        enabled: note('enabled', true),
        authorize: note('authorize', true),
        approval: note('approval', false),
        lock: note('lock', 'k'),
      })
      run(@Arg('n') _n: number) {
        return this.seen;
      }
    }
    expect(await scanToolkits([new Guarded()]).get('run').invoke({ n: '5' })).toEqual([
      ['enabled', undefined],
      ['authorize', 5],
      ['approval', 5],
      ['lock', 5],
    ]);
  });

  test.each(['enabled', 'authorize', 'approval', 'lock'])(
    'a %s that throws keeps the method from running',
    async (guard) => {
      const run = jest.fn();
      const error = new Error('down');
      await expect(call(tool('a', run, { [guard]: () => Promise.reject(error) }))).rejects.toBe(error);
      expect(run).not.toHaveBeenCalled();
    },
  );

  test.each([
    [undefined, 'needs approval'],
    [() => false, 'denied'],
    [() => 'yes', 'denied'],
    [async () => ({ approve: false, reason: 'Too much.' }), 'Reason: Too much.'],
  ])('approval where nothing can pause: %s', async (approve, feedback) => {
    const run = jest.fn();
    expect((await call(tool('a', run, { approval: true }), {}, { approve })).content).toMatch(feedback);
    expect(run).not.toHaveBeenCalled();
  });

  test('approve can let a call through, or edit it', async () => {
    const pay = tool('pay', ({ sum }) => `Paid ${sum}.`, { approval: true });
    expect((await call(pay, { sum: 5 }, { approve: ({ args }) => args.sum < 10 })).content).toBe('Paid 5.');
    const edited = await call(pay, { sum: 50 }, { approve: () => ({ approve: true, args: { sum: 9 } }) });
    expect(edited.content).toMatch(/^Paid 9.\n\nA person edited.*\{"sum":9\}$/);
  });
});

describe('the context', () => {
  const read = (context, options = {}) =>
    scanToolkits([tool('a', (_, runtime) => runtime.context)], options)
      .get('a')
      .invoke({}, { context });

  test("is read-only at any depth, while the caller's object and its services are left alone", async () => {
    const service = {
      count: 0,
      add() {
        this.count++;
      },
    };
    const given = { user: { roles: ['a'] }, service };
    const seen: any = await read(given);
    expect(() => seen.user.roles.push('admin')).toThrow('not extensible');
    expect(() => (seen.user = 1)).toThrow('read only');
    seen.service.add();
    expect([service.count, Object.isFrozen(given), Object.isFrozen(given.user)]).toEqual([1, false, false]);
  });

  test('may be an instance with private fields', async () => {
    class Session {
      #id = 7;
      id() {
        return this.#id;
      }
    }
    const seen: any = await read(new Session());
    expect(seen.id()).toBe(7);
    expect(() => (seen.admin = true)).toThrow('read-only');
  });

  test('is checked against contextSchema before the model is called, and never sent to it', async () => {
    class Session {
      @IsString() userId: string;
    }
    const model = scriptedModel(['ok']);
    const agent = createAgent({ model, contextSchema: Session });
    await expect(agent.invoke('Go', { context: { userId: 5 } })).rejects.toThrow('userId');
    expect(model.requests).toEqual([]);
    await agent.invoke('Go', { context });
    expect(JSON.stringify(model.requests)).not.toMatch('secret-user');
  });
});

describe('a time-out', () => {
  test('fires the signal, and says that the outcome is unknown', async () => {
    let runtime;
    const message = await call(tool('a', (_, given) => ((runtime = given), never()), { timeoutMs: 5 }));
    expect(message).toMatchObject({
      status: 'error',
      outcome: 'unknown',
      content: expect.stringMatching('outcome is unknown'),
    });
    expect(runtime.signal.reason.name).toBe('TimeoutError');
  });

  test('is still a time-out when the method then rejects', async () => {
    const run = (_, { signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject));
    expect(await call(tool('a', run, { timeoutMs: 5 }))).toMatchObject({ outcome: 'unknown' });
  });

  test.each([
    [false, [5, 6]],
    [true, [5, 5, 6]],
  ])('with idempotent %s, lets these run before the next user message: %j', async (idempotent, expected) => {
    const sums = [];
    const schema = { type: 'object', properties: { sum: { type: 'number' } } };
    const pay = tool('pay', ({ sum }) => (sums.push(sum) === 1 ? never() : 'ok'), { timeoutMs: 5, idempotent, schema });
    const model = scriptedModel([
      calls(['pay', { sum: 5 }]),
      calls(['pay', { sum: '5' }], ['pay', { sum: 6 }]),
      'Hm.',
      calls(['pay', { sum: 5 }]),
      'ok',
    ]);
    const agent = createAgent({ model, toolkits: [pay] });
    const { messages } = await agent.invoke('Pay');
    expect([...sums].sort()).toEqual(expected);
    const again = await agent.invoke({ messages: [...messages, { role: 'user', content: 'Try again' }] });
    expect(resultsOf(again.messages).at(-1).status).toBe('success');
  });
});

test('a method that reports an unknown outcome is not given the same call again', async () => {
  const run = jest.fn().mockRejectedValue(new UnknownOutcomeException('The bank hung up.'));
  const model = scriptedModel([calls('pay'), calls('pay'), 'ok']);
  const { messages } = await createAgent({ model, toolkits: [tool('pay', run)] }).invoke('Pay');
  expect(contentsOf(messages)[0]).toMatch(/^The bank hung up. Its outcome is unknown/);
  expect(run).toHaveBeenCalledTimes(1);
});

describe('a lock', () => {
  test('runs calls with one key in turn, across tools, and others at once', async () => {
    const log = [];
    const work = async ({ key }) => {
      log.push(`+${key}`);
      await tick();
      log.push(`-${key}`);
    };
    const toolkits = ['a', 'b'].map((name) => tool(name, work, { lock: ({ key }) => key }));
    const model = scriptedModel([calls(['a', { key: 'x' }], ['b', { key: 'x' }], ['a', { key: 'y' }]), 'ok']);
    await createAgent({ model, toolkits }).invoke('Go');
    expect(log.slice(0, 2)).toEqual(['+x', '+y']);
    expect(log.filter((entry) => entry.endsWith('x'))).toEqual(['+x', '-x', '+x', '-x']);
  });

  test('is held past a time-out, and a call that times out in the line is not run', async () => {
    const held = gate();
    const run = jest.fn().mockReturnValueOnce(held.opened);
    const write = tool('a', run, { lock: () => 'held', timeoutMs: 10 });
    expect(await call(write)).toMatchObject({ outcome: 'unknown' });
    const waiting = await call(write);
    expect(waiting.content).toMatch('was not run');
    expect(waiting).not.toHaveProperty('outcome');
    held.open();
    expect(await call(write)).toMatchObject({ status: 'success' });
    expect(run).toHaveBeenCalledTimes(2);
  });
});

describe('retries', () => {
  test('repeat a failing method with one idempotency key, and a new call gets another', async () => {
    const keys = [];
    const flaky = tool(
      'a',
      (_, { idempotencyKey }) => (keys.push(idempotencyKey) < 3 ? Promise.reject(new Error('flaky')) : 'ok'),
      { idempotent: true, retries: 2 },
    );
    expect((await call(flaky)).content).toBe('ok');
    await call(flaky);
    expect(keys.map((key) => key === keys[0])).toEqual([true, true, true, false]);
  });

  test.each([
    ['end with the last error', () => Promise.reject(new Error('down')), 2],
    ['leave a ToolException alone', () => Promise.reject(new ToolException('No.')), 1],
    ['never overlap an attempt that timed out', never, 1],
  ])('%s', async (_name, attempt, count) => {
    const run = jest.fn(attempt);
    const tools = scanToolkits([tool('a', run, { idempotent: true, retries: 1, timeoutMs: 20 })], {
      handleToolErrors: true,
    });
    expect((await tools.call({ name: 'a' })).status).toBe('error');
    expect(run).toHaveBeenCalledTimes(count);
  });
});
