import { createAgent, InMemoryThreads } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expectValidHistory } from '../support/history';
import { calls, collect, gate, never, tool } from '../support/script';

const settle = async () => {
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
};

test('tells text, calls, progress and results in order, to the reader and the callbacks alike', async () => {
  const work = tool('work', (_, { streamWriter }) => (streamWriter({ done: 1 }), 'worked'));
  const model = scriptedModel([{ ...calls('work'), reasoning: 'Hm.' }, 'All done.']);
  const seen = [];
  const events = await collect(
    createAgent({ model, toolkits: [work] }).stream('Go', { callbacks: [(event) => seen.push(event)] }),
  );
  expect(events).toEqual([
    { type: 'reasoning', text: 'Hm.' },
    { type: 'tool_call', call: { id: 'call_1', name: 'work', args: {} } },
    { type: 'progress', toolCallId: 'call_1', data: { done: 1 } },
    { type: 'tool_result', message: expect.objectContaining({ content: 'worked' }) },
    { type: 'text', text: 'All ' },
    { type: 'text', text: 'done.' },
    { type: 'done', result: expect.objectContaining({ output: 'All done.' }) },
  ]);
  expect(seen).toEqual(events);
});

test('tells the text of a model that cannot stream, in one piece', async () => {
  const model = { generate: async () => ({ message: { role: 'assistant', content: 'Whole.' }, finish: 'stop' }) };
  expect((await collect(createAgent({ model }).stream('Go')))[0]).toEqual({ type: 'text', text: 'Whole.' });
});

test('gives progress while the tool is at work, and aborts the tool when the reader leaves', async () => {
  let signal;
  const work = tool('work', (_, runtime) => ((signal = runtime.signal), runtime.streamWriter('half'), never()));
  const agent = createAgent({
    model: scriptedModel([calls('work')]),
    toolkits: [work],
    threads: new InMemoryThreads(),
  });
  for await (const event of agent.stream('Go', { threadId: 't' })) if (event.type === 'progress') break;
  expect(signal.aborted).toBe(true);
  expectValidHistory((await agent.threads.read('t')).messages);
});

test('can be left while a read is waiting', async () => {
  const asked = gate();
  const events = createAgent({ model: { generate: (request) => (asked.open(request), never()) } }).stream('Go');
  const waiting = events.next();
  const { signal } = await asked.opened;
  await events.return();
  expect([(await waiting).done, signal.aborted]).toEqual([true, true]);
});

test("throws a run's error after the events before it", async () => {
  const agent = createAgent({ model: scriptedModel([calls('boom')]), toolkits: [tool('boom', () => JSON.parse('{'))] });
  const types = [];
  await expect(async () => {
    for await (const { type } of agent.stream('Go')) types.push(type);
  }).rejects.toThrow('JSON');
  expect(types).toEqual(['tool_call', 'tool_result']);
});

test('stops reading from the model while the reader is behind, and loses no text', async () => {
  let produced = 0;
  const generate = async ({ onDelta }) => {
    for (; produced < 5000; produced++) await onDelta({ type: 'text', text: 'x' });
    return { message: { role: 'assistant', content: 'x'.repeat(5000) }, finish: 'stop' };
  };
  const events = createAgent({ model: { generate } }).stream('Go');
  await events.next();
  await settle();
  expect(produced).toBeLessThan(300);
  expect(await collect(events)).toHaveLength(5000);
});

test.each([
  [100_000, 100_000, 0],
  [120_000, 70_000, 1],
])(
  'of %i progress events in one burst, a reader gets %i: the one that it waited for, and the last',
  async (sent, kept, warnings) => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const flood = tool('flood', (_, { streamWriter }) => {
      for (let index = 0; index < sent; index++) streamWriter(index);
    });
    const events = await collect(
      createAgent({ model: scriptedModel([calls('flood'), 'ok']), toolkits: [flood] }).stream('Go'),
    );
    const progress = events.filter(({ type }) => type === 'progress');
    expect([progress.length, progress.every(({ data }, at) => data === (at && sent - kept + at))]).toEqual([
      kept,
      true,
    ]);
    expect(events.slice(-3).map(({ type }) => type)).toEqual(['tool_result', 'text', 'done']);
    expect(warn).toHaveBeenCalledTimes(warnings);
    warn.mockRestore();
  },
);

test('streamResume goes on after a decision', async () => {
  const toolkits = [tool('pay', () => 'Paid.', { approval: true })];
  const agent = createAgent({ model: scriptedModel([calls('pay'), 'ok']), toolkits, threads: new InMemoryThreads() });
  expect((await collect(agent.stream('Go', { threadId: 't' }))).at(-1).result.stopReason).toBe('approval');
  const events = await collect(agent.streamResume('t', { decisions: { call_1: { approve: true } } }));
  expect(events.map(({ type }) => type)).toEqual(['tool_result', 'text', 'done']);
});

test('refuses a controller in place of its signal', () => {
  const agent = createAgent({ model: scriptedModel(['ok']) });
  expect(() => agent.stream('Hi', { signal: new AbortController() as any })).toThrow('an AbortSignal');
});
