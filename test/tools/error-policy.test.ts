import { setImmediate as nextTurn } from 'node:timers/promises';
import { createAgent, InMemoryThreads, scanToolkits, ToolException, ToolInputError, ToolNode } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf, expectValidHistory } from '../support/history';
import { calls, gate, rejection, tool } from '../support/script';

class NotFound extends Error {}
const expected = new ToolException('No such city.');
const notFound = new NotFound('Row 7 is missing.');
const crash = new Error('password=hunter2');
const THROWS = Symbol('throws');

const routes = {
  async agent(toolkits, call, options) {
    const { messages } = await createAgent({
      model: scriptedModel([{ calls: [call] }, 'ok']),
      toolkits,
      ...options,
    }).invoke('Go');
    return messages[2];
  },
  'agent with a pass-through middleware': (toolkits, call, options) => {
    const pass = (request, next) => next(request);
    return routes.agent(toolkits, call, {
      ...options,
      middleware: [{ wrapRun: pass, wrapModelCall: pass, wrapToolCall: pass }],
    });
  },
  async ToolNode(toolkits, call, options) {
    const reply = { role: 'assistant', content: '', toolCalls: [{ id: 'c', ...call }] };
    return (await new ToolNode(scanToolkits(toolkits), options).invoke({ messages: [reply] })).messages[0];
  },
  call: (toolkits, call, options) => scanToolkits(toolkits, options).call(call),
};

describe.each(Object.entries(routes))('through %s', (_route, send) => {
  const shout = async (error) => error.message.toUpperCase();

  test.each([
    [expected, undefined, undefined, THROWS],
    [expected, false, undefined, THROWS],
    [expected, true, undefined, 'No such city.'],
    [expected, true, false, 'No such city.'],
    [expected, 'Try later.', true, 'Try later.'],
    [expected, shout, undefined, 'NO SUCH CITY.'],
    [expected, false, true, 'No such city.'],
    [crash, true, undefined, THROWS],
    [crash, shout, undefined, THROWS],
    [crash, [NotFound], undefined, THROWS],
    [notFound, [NotFound], undefined, 'Row 7 is missing.'],
    [notFound, { on: [NotFound], message: 'Not there.' }, undefined, 'Not there.'],
    [notFound, { on: [NotFound], message: shout }, undefined, 'ROW 7 IS MISSING.'],
    [crash, true, true, 'password=hunter2'],
    [crash, undefined, 'Failed.', 'Failed.'],
    [crash, undefined, shout, 'PASSWORD=HUNTER2'],
    [crash, undefined, [NotFound], THROWS],
    [notFound, undefined, [TypeError, NotFound], 'Row 7 is missing.'],
    [notFound, undefined, { on: [NotFound], message: 'Not there.' }, 'Not there.'],
    ['a string', undefined, true, 'a string'],
    [undefined, undefined, undefined, THROWS],
  ])(
    '%s with handleToolError %p and handleToolErrors %p gives %p',
    async (error, handleToolError, handleToolErrors, content) => {
      const sent = send(
        [tool('a', () => Promise.reject(error), { handleToolError })],
        { name: 'a' },
        { handleToolErrors },
      );
      if (content === THROWS) await expect(sent).rejects.toBe(error);
      else expect(await sent).toMatchObject({ status: 'error', content });
    },
  );

  const strict = (options = {}) => [
    tool('a', jest.fn(), { schema: { type: 'object', required: ['city'] }, ...options }),
  ];

  test.each([[undefined], [true], ['Failed.'], [[NotFound]]])(
    'a bad call gets feedback with handleToolErrors %p',
    async (handleToolErrors) => {
      expect((await send(strict(), { name: 'a' }, { handleToolErrors })).content).toMatch('- city: ');
      expect((await send(strict(), { name: 'b' }, { handleToolErrors })).content).toMatch('Available tools: a');
    },
  );

  test.each([{ name: 'a' }, { name: 'b' }, { name: 'a', args: '{' }])(
    'the bad call %j throws with handleToolErrors false',
    async (call) => {
      await expect(send(strict(), call, { handleToolErrors: false })).rejects.toBeInstanceOf(ToolInputError);
    },
  );

  test.each([
    ['Name a city.', 'Name a city.'],
    [(error) => `Fix ${error.problems[0].path}.`, 'Fix city.'],
  ])('handleValidationError %p replaces the feedback', async (handleValidationError, content) => {
    expect(await send(strict({ handleValidationError }), { name: 'a' }, {})).toMatchObject({
      status: 'error',
      content,
    });
  });
});

test('invoke gives a handled error as its text', async () => {
  const tools = scanToolkits([tool('a', () => Promise.reject(expected), { handleToolError: true })]);
  expect(await tools.get('a').invoke()).toBe('No such city.');
});

test('an unhandled error waits for its siblings, keeps their results, and leaves no text of its own in the thread', async () => {
  const thrown = gate();
  const slow = tool('slow', () => thrown.opened.then(() => nextTurn('kept')));
  const boom = tool('boom', () => (thrown.open(), Promise.reject(crash)));
  const model = scriptedModel([calls('slow', 'boom'), 'ok']);
  const threads = new InMemoryThreads();
  const agent = createAgent({ model, threads, toolkits: [slow, boom] });
  expect(await rejection(agent.invoke('Go', { threadId: 't' }))).toBe(crash);

  const { messages } = await agent.invoke('Again', { threadId: 't' });
  expectValidHistory(messages);
  expect(contentsOf(messages)).toEqual(['kept', 'The tool failed with an internal error.']);
  expect(JSON.stringify(await threads.read({ scope: [], id: 't' }))).not.toMatch('hunter2');
});
