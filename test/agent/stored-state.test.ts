import fc from 'fast-check';
import { Command, createAgent, InMemoryThreads, StateConflictError, toolResult } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { applyChanges, changesOf } from '../../src/agent/log/state-changes';
import { frozenCopy } from '../../src/json/frozen-copy';
import { calls, rejection, tool } from '../support/script';

const onThread = { threadId: 't' };
const ref = { scope: [], id: 't' };
const write = tool('write', (update) => new Command({ update }));
const writing = (threads, state, ...updates) =>
  createAgent({
    model: scriptedModel([...updates.map((update) => calls(['write', update])), 'ok']),
    toolkits: [write],
    threads,
    state,
    maxSteps: 999,
  });
const append = { default: () => [], reducer: (old, update) => [...old, ...update] };

test('the stored changes turn any value into any other, with its keys in order', () => {
  const key = fc.constantFrom('a', 'b', '1', '__proto__');
  const value = fc.anything({ key, maxKeys: 4, maxDepth: 3, values: [fc.constantFrom(null, 1, 2, '', 'x', 'xy')] });
  fc.assert(
    fc.property(fc.array(value, { maxLength: 6 }), (values) => {
      let state = {};
      for (const next of values) {
        const changes = JSON.parse(JSON.stringify(changesOf(['k'], (state as any).k, next)));
        state = frozenCopy(applyChanges(state, changes));
        expect(JSON.stringify(state)).toBe(JSON.stringify({ k: next }));
      }
    }),
    { seed: 3, numRuns: 500 },
  );
});

test.each([
  ['a list', append, (n) => [n]],
  [
    'the latest of a list',
    { default: () => [], reducer: (old, update) => [...old, ...update].slice(-100) },
    (n) => [{ n }],
  ],
  ['keys', { default: () => ({}), reducer: (old, update) => ({ ...old, ...update }) }, (n) => ({ [`k${n}`]: n })],
  ['a text', { default: () => '', reducer: (old, update) => old + update }, (n) => `line ${n}\n`],
])(
  '%s is stored in pieces no larger than each change, and is read without the reducer',
  async (_name, field, updateOf) => {
    const threads = new InMemoryThreads();
    const updates = Array.from({ length: 200 }, (_, n) => ({ value: updateOf(n) }));
    const { state } = await writing(threads, { value: field }, ...updates).invoke('Go', onThread);
    const rounds = (await threads.read(ref)).filter(({ type }: any) => type === 'round');
    expect(Math.max(...rounds.map((record) => JSON.stringify(record).length))).toBeLessThan(220);
    expect((await writing(threads, { value: { reducer: () => 'wrong' } }).threads.read('t')).state).toEqual(state);
    expect(state.value).toEqual(updates.reduce((old, { value }) => field.reducer(old, value), field.default()));
  },
);

test('sets, maps, dates and bigints that a reducer makes are kept, and an instance is refused', async () => {
  const threads = new InMemoryThreads();
  const made = { seen: new Set([1]), by: new Map([['a', [2n]]]), at: new Date(5), rate: NaN };
  const state = {
    kept: { default: () => 0, reducer: () => made },
    odd: { default: () => 0, reducer: () => new URL('a:b') },
  };
  const error = await rejection(writing(threads, state, { kept: 1, odd: 1 }).invoke('Go', onThread));
  expect([error instanceof StateConflictError, error.message]).toEqual([
    true,
    expect.stringMatching('state.odd is an instance of URL'),
  ]);
  expect((await writing(threads, {}).threads.read('t')).state).toEqual({ kept: made, odd: 0 });
});

describe('a thread of format 1', () => {
  async function format1() {
    const threads = new InMemoryThreads();
    const records: any[] = [
      { type: 'state', values: { cart: [] } },
      { type: 'input', runId: 'r', messages: [{ role: 'user', content: 'Add.' }] },
    ];
    for (const id of ['tea', 'jam']) {
      const place = { step: records.length, index: 0 };
      const message = { role: 'tool', toolCallId: id, name: 'add', content: 'ok', status: 'success' };
      records.push(
        {
          type: 'reply',
          ...place,
          message: { role: 'assistant', content: '', toolCalls: [{ id, name: 'add', args: {} }] },
        },
        { type: 'result', ...place, message, update: { cart: [id] } },
        { type: 'round', ...place, rejected: [] },
      );
    }
    const lease = await threads.acquire(ref);
    await lease.append(
      [...records, { type: 'stop', reason: 'failed' }].map((record, at) => ({ key: `old${at}`, ...record })),
      'failed',
    );
    await lease.release();
    return threads;
  }

  test('is replayed on its first run, and never again', async () => {
    const threads = await format1();
    const before = await writing(threads, { cart: append }).threads.read('t');
    expect(before).toMatchObject({
      state: { cart: ['tea', 'jam'] },
      messages: { 0: { createdAt: expect.stringMatching(/^20/) } },
    });
    await writing(threads, { cart: append }).invoke('Hi', onThread);
    const after = await writing(threads, {}).threads.read('t');
    expect([after.state, after.messages.slice(0, 5)]).toEqual([before.state, before.messages]);
  });

  test('is not rewound to a state that no longer replays', async () => {
    const threads = await format1();
    const lease = await threads.acquire(ref);
    const input = {
      key: 'm:two',
      type: 'input',
      runId: 'r2',
      messageId: 'two',
      messages: [{ role: 'user', content: '2' }],
    };
    await lease.append([input], 'running');
    await lease.release();
    await writing(threads, { cart: append }).invoke('Hi', onThread);
    const agent = writing(threads, { cart: { reducer: () => JSON.parse('{') } });
    await expect(agent.threads.rewind('t', { before: 'two' })).rejects.toThrow('cannot be rewound this far');
    expect((await agent.threads.read('t')).state).toEqual({ cart: ['tea', 'jam'] });
  });

  test('that no longer replays fails clearly, can be read, and is repaired by the state option', async () => {
    const threads = await format1();
    const cart = {
      default: () => ({ items: [] }),
      reducer: (old, update) => ({ items: [...old.items, ...update.items] }),
    };
    await expect(writing(threads, { cart }).invoke('Hi', onThread)).rejects.toThrow('pass state: { cart }');
    const thread = await writing(threads, { cart }).threads.read('t');
    expect([thread.state, thread.messages.length]).toEqual([{}, 5]);
    await writing(threads, { cart }).invoke('Hi', { ...onThread, state: { cart: { items: ['tea'] } } });
    expect((await writing(threads, { cart }).invoke('Hi', onThread)).state).toEqual({ cart: { items: ['tea'] } });
  });
});

describe('a warm thread', () => {
  const parrot = (threads) =>
    createAgent({ model: scriptedModel(({ messages }) => `${messages.length} messages`), threads });

  test('reads only what is new, the records of another process too', async () => {
    const threads = new InMemoryThreads();
    const agent = parrot(threads);
    for (let turn = 0; turn < 20; turn++) await agent.invoke('Hi', onThread);
    await parrot(threads).invoke('Elsewhere', onThread);
    const read = jest.spyOn(threads, 'read');
    expect((await agent.invoke('Hi', onThread)).output).toBe('43 messages');
    expect((await Promise.all(read.mock.results.map(({ value }) => value))).flat()).toHaveLength(4);
  });

  test('is not taken for a new thread under the same id', async () => {
    const threads = new InMemoryThreads();
    const agent = parrot(threads);
    await agent.invoke('Secret', onThread);
    await threads.delete(ref);
    await parrot(threads).invoke('Other', onThread);
    expect((await agent.invoke('Hi', onThread)).messages[0].content).toBe('Other');
  });

  test('does not change with what the application does to a result', async () => {
    const toolkits = [tool('rows', () => toolResult({ content: 'Rows.', artifact: [1] }))];
    const agent = createAgent({
      model: scriptedModel([calls('rows'), 'ok']),
      toolkits,
      threads: new InMemoryThreads(),
    });
    const callbacks = [(event) => event.message?.artifact.push('event')];
    const { messages }: any = await agent.invoke('Go', { ...onThread, callbacks });
    messages[2].artifact.push('result');
    messages[0].content = 'changed';
    expect((await agent.threads.read('t')).messages).toMatchObject([{ content: 'Go' }, {}, { artifact: [1] }, {}]);
  });
});

test('a record of an unknown type is an error', async () => {
  const threads = new InMemoryThreads();
  const lease = await threads.acquire(ref);
  await lease.append([{ key: 'k', type: 'teleport' } as any], 'finished');
  await lease.release();
  await expect(writing(threads, {}).threads.read('t')).rejects.toThrow('unknown type "teleport". Upgrade');
});

test('what the application does to a set in its result does not reach the thread', async () => {
  const state = { seen: { default: () => new Set(), reducer: (old, update) => new Set([...old, update]) } };
  const agent = writing(new InMemoryThreads(), state, { seen: 'a' });
  ((await agent.invoke('Go', onThread)).state.seen as Set<string>).clear();
  expect((await agent.threads.read('t')).state.seen).toEqual(new Set(['a']));
});

test('a rewind in a thread of format 1 takes back the state that came with the message', async () => {
  const threads = new InMemoryThreads();
  const records = ['tea', 'jam'].flatMap((page, turn) => [
    { type: 'state', values: { page } },
    { type: 'input', runId: page, messageId: page, messages: [{ role: 'user', content: 'Hi' }] },
    { type: 'reply', step: turn * 4 + 2, message: { role: 'assistant', content: 'ok' }, finish: 'stop' },
    { type: 'stop', reason: 'answer' },
  ]);
  const lease = await threads.acquire(ref);
  await lease.append(
    records.map((record, at) => ({ key: `old${at}`, ...record })),
    'finished',
  );
  await lease.release();
  const agent = writing(threads, {});
  await agent.threads.rewind('t', { before: 'jam' });
  expect((await agent.threads.read('t')).state).toEqual({ page: 'tea' });
});
