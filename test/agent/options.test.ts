import { AsyncLocalStorage } from 'node:async_hooks';
import { Command, createAgent, createTool, InMemoryThreads, OutputError, StorageError, UsageError } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { threadsWith } from '../support/faulty-threads';
import { contentsOf } from '../support/history';
import { calls, collect, rejection, tool } from '../support/script';

const onThread = { threadId: 't' };
const agentWith = (steps, options = {}): any =>
  createAgent({ model: scriptedModel(steps), threads: new InMemoryThreads(), ...options });

test.each([
  ['threadID', () => agentWith([]).invoke('Hi', { threadID: 't' })],
  ['decisions', () => agentWith([]).invoke('Hi', { decisions: {} })],
  ['decision', () => collect(agentWith([]).streamResume('t', { decision: {} }))],
  ['toolChoice must', () => agentWith([]).invoke('Hi', { toolChoice: 'any' })],
  ['"ghost"', () => agentWith([]).invoke('Hi', { toolChoice: { name: 'ghost' } })],
  ['summarise', async () => agentWith([], { contextBudget: { maxTokens: 9, summarise: true } })],
  ['run must', async () => createTool({ name: 'pay', description: 'Pays.' })],
])('a mistake is refused by name: %s', async (word, work) => {
  await expect(work()).rejects.toThrow(word);
});

test('a scope or a reducer that is async is an error, and its rejection ends no process', async () => {
  const hook = () => Promise.reject(new Error('The lookup failed.'));
  expect(await rejection(agentWith([], { scope: hook }).invoke('Hi'))).toBeInstanceOf(UsageError);
  const toolkits = [tool('count', () => new Command({ update: { n: 1 } }))];
  const agent = agentWith([calls('count')], { toolkits, state: { n: { default: () => 0, reducer: hook } } });
  await expect(agent.invoke('Go')).rejects.toThrow('cannot be async');
});

test("a run's model, maxSteps and toolChoice hold for it alone, and a forced call only once", async () => {
  const model = scriptedModel([calls('pay'), 'ok', calls('pay')]);
  const agent = agentWith(['own'], { toolkits: [tool('pay', () => ''), tool('other', () => '')], toolSearch: true });
  await agent.invoke('Go', { model, toolChoice: { name: 'pay' } });
  expect(model.requests.map(({ toolChoice }) => toolChoice)).toEqual([{ name: 'pay' }, 'auto']);
  await expect(agent.invoke('Go', { model, maxSteps: 1 })).rejects.toMatchObject({
    name: 'StepLimitError',
    usage: { totalTokens: 0 },
  });
  expect((await agent.invoke('Go')).output).toBe('own');
});

test('`request` reaches tools, and neither the log nor a dump of the runtime', async () => {
  const threads = new InMemoryThreads();
  const toolkits = [
    tool('look', (_, runtime) => [runtime.request.token.length, JSON.stringify(runtime).includes('hunter2')]),
  ];
  const { messages } = await agentWith([calls('look'), 'ok'], { toolkits, threads }).invoke('Go', {
    ...onThread,
    request: { token: 'hunter2' },
  });
  expect(contentsOf(messages)).toEqual(['[7,false]']);
  expect(JSON.stringify(await threads.read({ scope: [], id: 't' }))).not.toMatch('hunter2');
});

test('a result outlasts an outage, and is told once though its acknowledgement is lost', async () => {
  let tries = 0;
  const threads = threadsWith(async (write, [{ type }]) => {
    if (type !== 'result' || ++tries > 4) return write();
    if (tries === 4) await write();
    throw new StorageError('The connection was reset.');
  });
  const agent = agentWith([calls('pay'), 'ok'], { threads, toolkits: [tool('pay', () => 'Paid.')] });
  const events = await collect(agent.stream('Go', onThread));
  expect(events.map((event) => event.message?.content ?? event.type)).toEqual(['tool_call', 'Paid.', 'text', 'done']);
});

test('a streamed reply that middleware masks is taken back', async () => {
  const wrapModelCall = async (request, next) => {
    const reply = await next(request);
    return { ...reply, message: { ...reply.message, content: reply.message.content.replace(/\d/g, '*') } };
  };
  const events = await collect(agentWith(['Card 4111'], { middleware: [{ wrapModelCall }] }).stream('Go'));
  expect(events.map((event) => event.text ?? event.type)).toEqual(['Card ', '4111', 'reset', 'Card ****', 'done']);
});

test('a callback that wrapRun adds gets `done`', async () => {
  const seen = [];
  const wrapRun = (request, next) => next({ ...request, options: { callbacks: [({ type }) => seen.push(type)] } });
  await agentWith(['ok'], { middleware: [{ wrapRun }] }).invoke('Go');
  expect(seen).toEqual(['text', 'done']);
});

test('detailed events mark each step', async () => {
  const agent = agentWith([calls('pay'), 'ok'], { toolkits: [tool('pay', () => '')] });
  const events = await collect(agent.stream('Go', { ...onThread, detailed: true }));
  expect(events.map(({ type }) => type).filter((type) => type !== 'arguments')).toEqual([
    ...['step_start', 'tool_call', 'step_end', 'tool_result'],
    ...['step_start', 'text', 'step_end', 'done'],
  ]);
  expect(events.at(-2).message).toEqual(events.at(-1).result.messages.at(-1));
});

test('tools see the AsyncLocalStorage of whoever made the stream', async () => {
  const user = new AsyncLocalStorage();
  const agent = agentWith([calls('who'), 'ok'], { toolkits: [tool('who', () => user.getStore())] });
  const stream = user.run('maker', () => agent.stream('Go'));
  const events = await user.run('reader', () => collect(stream));
  expect(events[1].message.content).toBe('maker');
});

test('a reader that was dropped keeps the thread for 20 seconds at most', async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'performance', 'Date'] });
  try {
    const agent = agentWith(['word '.repeat(2000), 'ok']);
    await agent.stream('Hi', onThread).next();
    const next = agent.invoke('Hello?', onThread);
    await new Promise(setImmediate);
    await jest.advanceTimersByTimeAsync(20_000);
    expect((await next).messages).toHaveLength(4);
  } finally {
    jest.useRealTimers();
  }
});

test('an old message whose answer never fitted gives that error again', async () => {
  const agent = agentWith(['No.', 'No.', 'No.', '{}'], { outputSchema: { type: 'object' } });
  const send = (messageId) => agent.invoke('Go', { ...onThread, messageId });
  const first = await rejection(send('a'));
  await send('b');
  const again = await rejection(send('a'));
  expect([again instanceof OutputError, again.message, again.messages]).toEqual([true, first.message, first.messages]);
});
