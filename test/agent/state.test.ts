import {
  Command,
  createAgent,
  InMemoryStore,
  InMemoryThreads,
  lastWriteWins,
  StateConflictError,
  toolMessage,
  toolResult,
} from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf, expectValidHistory } from '../support/history';
import { calls, gate, rejection, tool } from '../support/script';

let written = gate();
/** A call that is `late` ends after another has. */
const write = tool('write', async ({ late, ...update }) => {
  if (late) await (written = gate()).opened.then(() => new Promise(setImmediate));
  else written.open();
  return new Command({ update });
});
const read = tool('read', ({ key }, { state }) => state[key] ?? 'unset');
const agentWith = (steps, options = {}) =>
  createAgent({ model: scriptedModel(steps), toolkits: [write, read], threads: new InMemoryThreads(), ...options });
const onThread = { threadId: 't' };

test('updates apply after the round, in call order, and each reducer runs once', async () => {
  const reducer = jest.fn((old, update) => [...old, ...update]);
  const round = calls(
    ['write', { log: ['a'], late: true }],
    ['write', { log: ['b'], free: 1 }],
    ['read', { key: 'log' }],
  );
  const agent = agentWith([round, calls(['read', { key: 'log' }]), 'ok'], {
    state: { log: { default: () => ['start'], reducer } },
  });
  const { state, messages } = await agent.invoke('Go', onThread);
  expect(state).toEqual({ log: ['start', 'a', 'b'], free: 1 });
  expect(contentsOf(messages)).toEqual(['Done.', 'Done.', '["start"]', '["start","a","b"]']);
  expect(reducer).toHaveBeenCalledTimes(2);
  expect((await agent.threads.read('t')).state).toEqual(state);
});

test("a Command's tool message is the call's result, under the call's own id", async () => {
  const set = tool(
    'set',
    () =>
      new Command({ update: { language: 'nb', messages: [toolMessage({ toolCallId: 'wrong', content: 'Set.' })] } }),
  );
  const { state, messages } = await agentWith([calls('set'), 'ok'], { toolkits: [set] }).invoke('Go');
  expect(messages[2]).toEqual({ role: 'tool', toolCallId: 'call_1', name: 'set', content: 'Set.', status: 'success' });
  expect(state).toEqual({ language: 'nb' });
});

test("the caller's state replaces values, stays in the thread, and is not frozen", async () => {
  const state = { tags: ['a'] };
  const agent = agentWith(['1', '2'], {
    state: { tags: { default: () => ['x'], reducer: (old, update) => [...old, ...update] } },
  });
  await agent.invoke('A', { ...onThread, state });
  state.tags.push('later');
  expect((await agent.invoke('B', onThread)).state).toEqual({ tags: ['a'] });
});

test.each([
  ['the state', (state) => state.list.push(1)],
  ['the list of messages', (state) => state.messages.pop()],
  ['a message', (state) => (state.messages[0].content = 'changed')],
])('a tool cannot change %s', async (_what, change) => {
  const agent = agentWith([calls('change')], { toolkits: [tool('change', (_, { state }) => change(state))] });
  expect((await rejection(agent.invoke('Go', { state: { list: [] } }))).name).toBe('TypeError');
});

test('a method that changes its arguments does not change the history', async () => {
  const agent = agentWith([calls(['change', { list: [1] }]), 'ok'], {
    toolkits: [tool('change', ({ list }) => list.push(2))],
  });
  expect((await agent.invoke('Go')).messages[1].toolCalls[0].args).toEqual({ list: [1] });
});

test.each([
  ['two writes without a reducer', {}, /Several calls.*"color".*lastWriteWins/],
  [
    'a reducer that throws',
    { reducer: (_old, update) => (update === 'blue' ? JSON.parse('{') : update) },
    /reducer of "color" threw/,
  ],
])('%s leave the key as it was, say so in the history, and leave the thread usable', async (_name, field, message) => {
  const steps = [calls(['write', { color: 'red', size: 2 }], ['write', { color: 'blue' }]), 'ok'];
  const agent = agentWith(steps, { state: { color: { default: () => 'grey', ...field } } });
  const error = await rejection(agent.invoke('Go', onThread));
  expect(error).toBeInstanceOf(StateConflictError);
  expect(error.message).toMatch(message);

  const { state, messages } = await agent.invoke('Again', onThread);
  expect(state).toEqual({ color: 'grey', size: 2 });
  expect(contentsOf(messages)).toEqual(Array(2).fill(expect.stringMatching('"color" was not applied')));
  expectValidHistory(messages);
});

test('lastWriteWins takes the last call, not the last to finish', async () => {
  const steps = [calls(['write', { color: 'red', late: true }], ['write', { color: 'blue' }]), 'ok'];
  expect((await agentWith(steps, { state: { color: { reducer: lastWriteWins } } }).invoke('Go')).state).toEqual({
    color: 'blue',
  });
});

test('the update of a finished call is kept when its sibling throws', async () => {
  const toolkits = [write, tool('boom', () => Promise.reject(new Error('boom')))];
  const agent = agentWith([calls(['write', { a: 1 }], 'boom')], { toolkits });
  await expect(agent.invoke('Go', onThread)).rejects.toThrow('boom');
  expect(await agent.threads.read('t')).toMatchObject({ status: 'failed', state: { a: 1 } });
});

test('a Command that comes after the time-out is discarded', async () => {
  const late = gate();
  const toolkits = [tool('late', () => late.opened, { timeoutMs: 5 })];
  const answer = async () => (late.open(new Command({ update: { a: 1 } })), await new Promise(setImmediate), 'ok');
  expect((await agentWith([calls('late'), answer], { toolkits }).invoke('Go')).state).toEqual({});
});

test('a thread refuses state that is not JSON, and keeps the rest', async () => {
  const toolkits = [tool('bad', () => new Command({ update: { when: new Date(), count: 1 } }))];
  const agent = agentWith([calls('bad')], { toolkits });
  await expect(agent.invoke('Go', { ...onThread, state: { id: 1n } })).rejects.toThrow(
    'must be JSON, but state.id is a bigint',
  );
  await expect(agent.invoke('Go', onThread)).rejects.toThrow('must be JSON, but state.when is an instance of Date');
  const { state, messages } = await agent.threads.read('t');
  expect(state).toEqual({ count: 1 });
  expect(contentsOf(messages)).toEqual([expect.stringMatching('"when" was not applied')]);
});

test('a thread stores an artifact as JSON', async () => {
  const toolkits = [tool('rows', () => toolResult({ content: '1 row', artifact: { ids: new Set([1n]) } }))];
  const agent = agentWith([calls('rows'), 'ok'], { toolkits });
  await agent.invoke('Go', onThread);
  expect((await agent.threads.read('t')).messages[2].artifact).toEqual({ ids: ['1'] });
});

test.each([
  [250, true],
  [256, true],
  [300, false],
])('the result is kept beside an artifact %i levels deep', async (levels, isStored) => {
  const artifact = JSON.parse('['.repeat(levels) + ']'.repeat(levels));
  const toolkits = [tool('rows', () => toolResult({ content: 'Rows.', artifact }))];
  const agent = agentWith([calls('rows'), 'ok'], { toolkits });
  const told = await agent.invoke('Go', onThread).then(({ output }) => output, String);
  expect(told).toMatch(isStored ? 'ok' : 'The artifact of rows cannot be stored');
  const { content, artifact: kept } = (await agent.threads.read('t')).messages[2];
  expect([content, kept]).toEqual(['Rows.', isStored ? artifact : undefined]);
});

test('a thread keeps the defaults that it began with', async () => {
  const agent = agentWith(['1', '2'], { state: { cartId: { default: Math.random } } });
  expect((await agent.invoke('A', onThread)).state).toEqual((await agent.invoke('B', onThread)).state);
});

describe('the store', () => {
  const save = tool('save', async ({ note }, { store }) => {
    await store.put(['notes'], note, note);
    return [(await store.search([])).map(({ namespace, key }) => [...namespace, key]), await store.listNamespaces()];
  });

  test('is seen under the scope only', async () => {
    const model = scriptedModel(({ messages }) =>
      messages.length === 1 ? calls(['save', { note: messages[0].content }]) : messages[2].content,
    );
    const agent = createAgent({ model, toolkits: [save], store: new InMemoryStore(), scope: ({ tenant }) => [tenant] });
    await agent.invoke('theirs', { context: { tenant: 'acme-corp' } });
    expect(JSON.parse((await agent.invoke('ours', { context: { tenant: 'acme' } })).output)).toEqual([
      [['notes', 'ours']],
      [['notes']],
    ]);
    expect((await agent.tools.get('save').invoke({ note: 'x' }, { context: { tenant: 'new' } }))[0]).toEqual([
      ['notes', 'x'],
    ]);
  });

  test('names the fix when there is none', async () => {
    await expect(agentWith([calls('save')], { toolkits: [save] }).invoke('Go')).rejects.toThrow(
      'store: new InMemoryStore()',
    );
  });
});
