import { AIMessage } from '@langchain/core/messages';
import {
  assistantMessage,
  Command,
  humanMessage,
  InMemoryStore,
  StateConflictError,
  ToolNode,
  toolsCondition,
} from 'toolwright';
import { contentsOf, expectValidHistory } from '../support/history';
import { never, rejection, tool } from '../support/script';

const asking = (...names) => [
  humanMessage('Go'),
  assistantMessage(
    '',
    names.map((name, index) => ({ id: `c${index}`, name, args: {} })),
  ),
];
const visit = tool('visit', () => new Command({ update: { visits: 1 } }));

test('gives tools the state, the context and the store', async () => {
  const store = new InMemoryStore();
  const look = tool('look', async (_, runtime) => {
    await runtime.store.put(['notes'], 'k', 1);
    return [runtime.state.mood, runtime.state.messages.length, runtime.context.user];
  });
  const node = new ToolNode([look], { scope: ({ user }) => [user] });
  const update = await node.invoke({ messages: asking('look'), mood: 'calm' }, { context: { user: 'u' }, store });
  expect(update).toEqual({
    messages: [{ role: 'tool', toolCallId: 'c0', name: 'look', status: 'success', content: '["calm",2,"u"]' }],
  });
  expect((await store.get(['u', 'notes'], 'k')).value).toBe(1);
});

test('returns the keys that were written, through its reducers', async () => {
  const state = { visits: { default: () => 0, reducer: (old, update) => old + update } };
  const update = await new ToolNode([visit], { state }).invoke({
    messages: asking('visit', 'visit'),
    visits: 5,
    other: 1,
  });
  expect(update).toEqual({ visits: 7, messages: [expect.anything(), expect.anything()] });
});

test('throws on two writes to a key without a reducer, with a valid history', async () => {
  const error = await rejection(new ToolNode([visit]).invoke({ messages: asking('visit', 'visit') }));
  expect(error).toBeInstanceOf(StateConflictError);
  expectValidHistory(error.messages);
});

test('does not run a call that has its result, or that the conversation has left behind', async () => {
  const run = jest.fn();
  const node = new ToolNode([tool('pay', run)]);
  const messages = asking('pay');
  const first = await node.invoke({ messages });
  expect(await node.invoke({ messages: [...messages, ...first.messages] })).toEqual({ messages: [] });
  expect(await node.invoke({ messages: [...messages, humanMessage('Never mind')] })).toEqual({ messages: [] });
  expect(run).toHaveBeenCalledTimes(1);
});

test('refuses to repeat a call whose outcome is unknown', async () => {
  const node = new ToolNode([tool('pay', never, { timeoutMs: 5 })]);
  const messages = asking('pay');
  messages.push(
    ...(await node.invoke({ messages })).messages,
    assistantMessage('', [{ id: 'again', name: 'pay', args: {} }]),
  );
  expect(contentsOf((await node.invoke({ messages })).messages)).toEqual([
    expect.stringMatching('must not happen twice'),
  ]);
});

test('toolsCondition routes by the last message', () => {
  const histories = [asking('a'), asking(), [], [...asking('a'), humanMessage('Hi')]];
  expect(histories.map((messages) => toolsCondition({ messages }))).toEqual(['tools', '__end__', '__end__', '__end__']);
});

test('a message that LangGraph has converted is refused, since it has lost its calls', () => {
  expect(() => toolsCondition({ messages: [new AIMessage('')] as any })).toThrow('MessagesAnnotation');
});
