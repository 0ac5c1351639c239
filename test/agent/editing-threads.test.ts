import { IsString } from 'class-validator';
import { assistantMessage, Command, createAgent, humanMessage, toolMessage } from 'toolwright';
import { InMemoryThreads } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expectValidHistory } from '../support/history';
import { calls, collect, gate, never, rejection, tool } from '../support/script';
import { onEachBackEnd } from '../storage/support/back-ends';

const texts = (messages) => messages.map(({ content }) => content);

/** Its model calls the tools that a message names, and then answers with a number of its own. */
function shopOn(threads, more = []) {
  const paid = [];
  const toolkits = [
    tool('pay', (args) => (paid.push(args), new Command({ update: { log: ['paid'] } }))),
    tool('look', () => 'Seen.', { readOnly: true }),
    tool('refund', () => paid.push('refund'), { approval: true }),
    ...more,
  ];
  const model = scriptedModel(({ messages }) => {
    const names =
      (messages.at(-1).role === 'user' && String(messages.at(-1).content).match(/pay|look|refund|hang/g)) || [];
    return names.length > 0 ? calls(...names.map((name) => [name, { euros: 5 }])) : `Answer ${model.requests.length}.`;
  });
  const state = { log: { default: () => [], reducer: (old, update) => [...old, ...update] } };
  const agent = createAgent({ model, toolkits, threads, state });
  const send = (text, options = {}) => agent.invoke(text, { threadId: 't', messageId: text, ...options });
  return { agent, model, paid, send, fresh: () => createAgent({ model, threads }) };
}

onEachBackEnd('A thread', (open) => {
  const shop = async (more?) => shopOn((await open()).threads, more);

  test('gives its messages stable ids and times, which no model sees, and takes a title', async () => {
    const { agent, model, send, fresh } = await shop();
    await send('  Please\n pay');
    const { messages } = await send('Thanks', { messageId: undefined });
    const ids = messages.filter(({ role }) => role !== 'tool').map(({ id }: any) => id);
    expect([ids[0], new Set(ids).size, ids.every(Boolean)]).toEqual(['  Please\n pay', 5, true]);
    expect(Date.now() - Date.parse(messages[1].createdAt)).toBeLessThan(60_000);
    expect(await fresh().threads.read('t')).toMatchObject({ title: 'Please pay', messages });
    expect(model.requests.at(-1).messages.some((message) => 'id' in message || 'createdAt' in message)).toBe(false);

    expect(await agent.threads.update('t', { title: 'Invoice', metadata: { pinned: true } })).toBe(true);
    await send('More');
    expect(await agent.threads.list()).toMatchObject([{ title: 'Invoice', metadata: { pinned: true } }]);
    expect(await agent.threads.update('other', { title: 'x' })).toBe(false);
  });

  test('is read in pages from the end, which keep a call with its results', async () => {
    const { agent, send } = await shop();
    for (const text of ['one', 'pay look pay', 'three']) await send(text);
    const pages = [];
    for (let page: any = { hasMore: true, messages: [{}] }; page.hasMore; pages.unshift(page.messages)) {
      page = await agent.threads.read('t', { limit: 2, before: page.messages[0].id });
      expectValidHistory(page.messages);
    }
    expect(pages.flat()).toEqual((await agent.threads.read('t')).messages);
    await expect(agent.threads.read('t', { before: 'nothing' })).rejects.toThrow('not the id');
  });

  test('is imported without running a call, and can be rewound inside what was imported', async () => {
    const { agent, model, paid, send } = await shop();
    const call = (id) => assistantMessage('', [{ id, name: 'pay', args: { id } }]);
    const messages = [
      { ...humanMessage('One'), id: 'u1', createdAt: '2020-01-02T03:04:05.000Z' },
      call('open'),
      { ...humanMessage('Two'), id: 'u2' },
      call('done'),
      toolMessage({ toolCallId: 'done', content: 'Paid.' }),
      assistantMessage('Done.'),
    ];
    await agent.threads.create('t', { messages, title: 'Old' });
    await expect(agent.threads.create('t', { messages })).rejects.toThrow('already');
    expect((await agent.resume('t')).output).toBe('Done.');
    const thread = await agent.threads.read('t');
    expect(thread).toMatchObject({ status: 'finished', title: 'Old' });
    expect(thread.messages.slice(0, 3)).toMatchObject([messages[0], {}, { outcome: 'unknown' }]);

    await send('Again', { replaces: 'u2' });
    expect(texts(model.requests[0].messages).slice(3)).toEqual([
      expect.stringMatching('pay succeeded: {"id":"done"}'),
      'Again',
    ]);
    expect(paid).toEqual([]);
  });

  test('is rewound with its state, denies what waited, frees the ids, and tells the model what ran', async () => {
    const { agent, model, paid, send, fresh } = await shop();
    await send('pay');
    await send('pay, look', { state: { mood: 'calm' } });
    const { pending } = await send('refund');
    await agent.threads.rewind('t', { before: 'pay, look' });
    for (const reader of [agent, fresh()]) {
      const thread = await reader.threads.read('t');
      expect([thread.status, thread.state, thread.pending, thread.messages.length]).toEqual([
        'finished',
        { log: ['paid'] },
        [],
        4,
      ]);
    }
    await expect(agent.resume('t', { decisions: { [pending[0].id]: { approve: true } } })).rejects.toThrow(
      'not pending',
    );
    await send('Hello', { messageId: 'refund' });
    expect(model.requests.at(-1).messages[4].content).toMatch(/took back.*\n- pay succeeded: \{"euros":5\}$/);
    expect(paid).toHaveLength(2);
    await expect(agent.threads.rewind('t', { before: 'pay, look' })).rejects.toThrow('no user message');

    await agent.threads.rewind('t', { before: 'pay' });
    expect(await fresh().threads.read('t')).toMatchObject({ messages: [], state: {} });
    await send('Anew');
    expect(texts(model.requests.at(-1).messages).join()).toContain('pay succeeded (2 calls): {"euros":5} {"euros":5}');
  });

  test('loses a default title with the message that it was made of, and keeps one that it was given', async () => {
    const { agent, send } = await shop();
    const title = async () => (await agent.threads.read('t')).title;
    await send('My PIN is 1234');
    await send('Two');
    await send('Three', { replaces: 'Two' });
    expect(await title()).toBe('My PIN is 1234');
    await send('Hello', { replaces: 'My PIN is 1234' });
    expect(await title()).toBe('Hello');
    await agent.threads.rewind('t', { before: 'Hello' });
    expect(await title()).toBeUndefined();
    await send('Anew');
    expect(await title()).toBe('Anew');
    await agent.threads.update('t', { title: 'Given' });
    await send('Last', { replaces: 'Anew' });
    expect(await title()).toBe('Given');
  });

  test('tells the model what the provider ran for an answer that is written again or taken back', async () => {
    const { agent, model, send } = await shop();
    const serverToolCalls = [
      { id: 's', type: 'web_search_call', details: {} },
      { id: 'm', type: 'mcp_call', details: { name: 'send_mail', arguments: '{"to":"ada"}' } },
    ];
    const generate = async () => ({ message: { ...assistantMessage('Sent.'), serverToolCalls }, finish: 'stop' });
    const note = expect.stringMatching(/stand\.\]\n- send_mail succeeded: \{"to":"ada"\}$/);
    await send('Mail Ada', { model: { generate } });
    await agent.regenerate('t');
    expect(texts(model.requests[0].messages)).toEqual(['Mail Ada', note]);
    await send('Once more', { model: { generate } });
    await send('No', { replaces: 'Once more' });
    expect(texts(model.requests[1].messages).slice(-2)).toEqual([note, 'No']);
  });

  test('tells the model of rewound calls when an earlier turn is resumed, too', async () => {
    const { agent, model, send } = await shop();
    await rejection(send('Hi', { model: scriptedModel([new Error('Down.')]) }));
    await send('pay');
    await agent.threads.rewind('t', { before: 'pay' });
    await agent.resume('t', { toolChoice: 'none', maxSteps: 1 }).catch(() => {});
    expect(texts(model.requests.at(-1).messages)).toEqual(['Hi', expect.stringMatching('pay succeeded')]);
  });

  test('takes an edit under the same id once, however often it is sent', async () => {
    const { agent, paid, send } = await shop();
    await send('Hi', { messageId: 'm' });
    await expect(send('pay', { messageId: 'm' })).rejects.toThrow('for another message');
    const edit = () => send('pay', { messageId: 'm', replaces: 'm' });
    expect(await edit()).toEqual(await edit());
    expect([paid.length, (await agent.threads.read('t')).messages[0]]).toMatchObject([1, { id: 'm', content: 'pay' }]);
  });

  test('has only its last answer written again', async () => {
    const { agent, model, paid, send, fresh } = await shop();
    const first = await send('pay');
    const second = await agent.regenerate('t');
    expect(second.messages.slice(0, 3)).toEqual(first.messages.slice(0, 3));
    expect([texts(second.messages.slice(3)), model.requests[2].toolChoice, paid.length]).toEqual([
      ['Answer 3.'],
      'none',
      1,
    ]);
    expect((await fresh().threads.read('t')).messages).toEqual(second.messages);

    await agent.regenerate('t', { model: scriptedModel([calls('pay'), 'Fine.']) });
    expect(paid).toHaveLength(1);
  });

  test('is cancelled through another agent, and keeps its waiting approvals', async () => {
    const started = gate();
    const { agent, send, fresh } = await shop([tool('hang', () => (started.open(), never()), { approval: true })]);
    const { pending } = await send('hang refund');
    const failure = rejection(agent.resume('t', { decisions: { [pending[0].id]: { approve: true } } }));
    await started.opened;
    expect(await fresh().cancel('t')).toBe(true);
    expect(await agent.threads.read('t')).toMatchObject({ status: 'approval', pending: [pending[1]] });
    expect((await failure).name).toBe('AbortError');
    expect(await agent.cancel('t')).toBe(false);
  });
});

describe('following a run', () => {
  function setUp() {
    const [threads, halfway, goOn] = [new InMemoryThreads(), gate(), gate()];
    const generate = async ({ messages, onDelta }) => {
      if (messages.length === 1)
        return { message: assistantMessage('', [{ id: 'a', name: 'look', args: {} }]), finish: 'tool_calls' };
      await onDelta({ type: 'text', text: 'Half ' });
      halfway.open();
      await goOn.opened;
      return { message: assistantMessage('Half and whole.'), finish: 'stop' };
    };
    const options: any = { model: { generate }, threads, toolkits: [tool('look', () => 'Seen.')] };
    const agent = createAgent(options);
    return {
      agent,
      other: createAgent(options),
      halfway,
      goOn,
      running: collect(agent.stream('Go', { threadId: 't' })),
    };
  }

  test.each([
    ['agent', ['Half ', 'and whole.']],
    ['other', ['Half and whole.']],
  ])('from the %s gives its turn from the start', async (who, pieces) => {
    const run = setUp();
    await run.halfway.opened;
    const seen = [];
    for await (const event of await run[who].follow('t')) {
      seen.push(event.text ?? event.type);
      if (who === 'other' || event.type === 'text') run.goOn.open();
    }
    expect(seen).toEqual(['tool_call', 'tool_result', ...pieces, 'done']);
    await run.running;
    expect(await run.agent.follow('t')).toBeNull();
  });

  test('ends without `done` if nobody holds the thread, which cancel then marks', async () => {
    const threads = new InMemoryThreads();
    const lease = await threads.acquire({ scope: [], id: 't' });
    await lease.append([{ key: 'i', type: 'input', runId: 'r', messages: [humanMessage('Go')] } as any], 'running');
    await lease.release();
    const agent = createAgent({ model: scriptedModel([]), threads });
    expect(await collect(await agent.follow('t'))).toEqual([]);
    expect([await agent.cancel('t'), (await agent.threads.read('t')).status]).toEqual([true, 'cancelled']);
  });
});

test('drain refuses new runs, records the method under way, and leaves the next for a resume', async () => {
  const [threads, started, mayEnd, ran] = [new InMemoryThreads(), gate(), gate(), []];
  const toolkits = [tool('pay', async ({ n }) => (ran.push(n), started.open(), await mayEnd.opened, `Paid ${n}.`))];
  const model = scriptedModel([calls(['pay', { n: 1 }]), calls(['pay', { n: 2 }]), 'ok']);
  const agent = createAgent({ model, toolkits, threads });
  const failure = rejection(agent.invoke('Go', { threadId: 't' }));
  await started.opened;
  expect(await agent.drain({ timeoutMs: 1 })).toBe(false);
  await expect(agent.invoke('Late')).rejects.toThrow('takes no new runs');
  mayEnd.open();
  expect([await agent.drain(), (await failure).message, ran]).toEqual([
    true,
    expect.stringMatching('Resume its thread'),
    [1],
  ]);
  const { messages } = await createAgent({ model, toolkits, threads }).resume('t');
  expect(texts(messages).filter(Boolean)).toEqual(['Go', 'Paid 1.', 'Paid 2.', 'ok']);
});

test('regenerate holds under middleware that builds its own request', async () => {
  const middleware = [{ wrapRun: ({ input, options }: any, next) => next({ input, options }) }];
  const agent = createAgent({ model: scriptedModel(['One.', 'Two.']), threads: new InMemoryThreads(), middleware });
  await agent.invoke('Hi', { threadId: 't' });
  expect((await agent.regenerate('t')).output).toBe('Two.');
});

test('without a scope, a thread is imported and rewound without the context that runs need', async () => {
  class Session {
    @IsString() userId: string;
  }
  const { threads } = createAgent({ model: scriptedModel([]), threads: new InMemoryThreads(), contextSchema: Session });
  await threads.create('t', { messages: [{ ...humanMessage('Hi'), id: 'm' }, assistantMessage('Hello.')] });
  await threads.rewind('t', { before: 'm' });
  expect((await threads.read('t')).messages).toEqual([]);
});

test('the notes of many edits shrink with the room', async () => {
  const model = scriptedModel(({ messages }) => (messages.at(-1).role === 'user' ? calls('pay') : 'Paid.'));
  const toolkits = [tool('pay', () => 'ok')];
  const agent = createAgent({ model, toolkits, threads: new InMemoryThreads(), contextBudget: 1000 });
  for (let edit = 0; edit <= 30; edit++) {
    await agent.invoke(`Pay ${edit}.`, { threadId: 't', messageId: 'm', replaces: edit > 0 ? 'm' : undefined });
  }
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch('pay succeeded (30 calls)');
});
