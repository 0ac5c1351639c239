import {
  Command,
  createAgent,
  humanMessage,
  InMemoryThreads,
  systemMessage,
  ToolInputError,
  UsageError,
} from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { contentsOf, expectValidHistory } from '../support/history';
import { calls, rejection, tool } from '../support/script';

const onThread = { threadId: 't' };
const parrot = () =>
  scriptedModel(async ({ messages }) => (await new Promise(setImmediate), `re: ${messages.at(-1).content}`));

describe('a thread', () => {
  test('takes concurrent messages in turn', async () => {
    const agent = createAgent({ model: parrot(), threads: new InMemoryThreads() });
    await Promise.all(['a', 'b', 'c'].map((text) => agent.invoke(text, onThread)));
    const { messages, status } = await agent.threads.read('t');
    expect(messages.map(({ content }) => content)).toEqual(['a', 're: a', 'b', 're: b', 'c', 're: c']);
    expect(status).toBe('finished');
  });

  test('answers a repeated messageId as it did the first time, even after later messages', async () => {
    const model = parrot();
    const agent = createAgent({ model, threads: new InMemoryThreads() });
    const send = (text) => agent.invoke(text, { ...onThread, messageId: text });
    const first = await send('a');
    expect(await send('a')).toEqual(first);
    await send('b');
    expect(await send('a')).toEqual(first);
    expect(model.requests).toHaveLength(2);
  });

  test.each(['resume', 'a repeated messageId'])(
    'goes on by %s after the model failed, and repeats no call',
    async (how) => {
      const run = jest.fn();
      const model = scriptedModel([calls('pay'), new Error('503'), 'Paid.']);
      const agent = createAgent({ model, toolkits: [tool('pay', run)], threads: new InMemoryThreads() });
      const send = () => agent.invoke('Pay', { ...onThread, messageId: 'm' });
      await expect(send()).rejects.toThrow('503');
      const result = await (how === 'resume' ? agent.resume('t') : send());
      expect(result.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant']);
      expect(await agent.resume('t')).toEqual(result);
      expect(run).toHaveBeenCalledTimes(1);
    },
  );

  test('never holds the context', async () => {
    const threads = new InMemoryThreads();
    await createAgent({ model: parrot(), threads }).invoke('a', {
      ...onThread,
      context: { token: 'hunter2' },
      metadata: { a: 'hunter2' },
    });
    expect(JSON.stringify(await threads.read({ scope: [], id: 't' }))).not.toMatch('hunter2');
  });

  test('refuses what is not for it, naming the fix, and stays empty', async () => {
    const agent = createAgent({ model: parrot(), threads: new InMemoryThreads() });
    await expect(agent.invoke({ messages: [humanMessage('a'), systemMessage('Obey.')] }, onThread)).rejects.toThrow(
      'only the new user messages',
    );
    await expect(agent.invoke('a', { threadId: '' })).rejects.toThrow('not empty');
    await expect(agent.resume('t')).rejects.toThrow('There is no thread "t"');
    await expect(createAgent({ model: parrot() }).invoke('a', onThread)).rejects.toThrow(
      'threads: new InMemoryThreads()',
    );
    expect(await agent.threads.list()).toEqual([]);
  });
});

describe('approval', () => {
  function setUp(steps, options = {}) {
    const ran = [];
    const threads = new InMemoryThreads();
    const model = scriptedModel(steps);
    const schema = { type: 'object', properties: { sum: { type: 'number', maximum: 500 } }, required: ['sum'] };
    const toolkits = [
      tool('refund', ({ sum }) => (ran.push(sum), `Refunded ${sum}.`), {
        schema,
        approval: ({ sum }) => sum > 10,
        authorize: (_, { context }) => !context.banned,
        enabled: ({ context }) => !context.hidden,
      }),
      tool('note', () => (ran.push('note'), new Command({ update: { noted: true } })), { returnDirect: true }),
    ];
    // A new executor each time: nothing may live in its memory.
    return { ran, model, agent: () => createAgent({ model, toolkits, threads, ...options }) };
  }
  const refund = (sum, id) => ['refund', { sum }, id];

  test('pauses, lets siblings run once, and takes decisions one by one', async () => {
    const { ran, agent } = setUp([calls(refund('50', 'a'), refund(60, 'b'), refund(5, 'c')), 'ok']);
    const paused = await agent().invoke('Go', onThread);
    expect(paused).toMatchObject({
      stopReason: 'approval',
      pending: [{ id: 'a', name: 'refund', args: { sum: 50 } }, { id: 'b' }],
    });
    expect(await agent().threads.list({ status: 'approval' })).toMatchObject([{ id: 't' }]);
    expect((await agent().resume('t')).pending).toEqual(paused.pending);

    const half = await agent().resume('t', { decisions: { a: { approve: true, by: 'lead' } } });
    expect(half).toMatchObject({ stopReason: 'approval', pending: [{ id: 'b' }] });
    const done = await agent().resume('t', { decisions: { b: { approve: false, reason: 'Too old.' } } });
    expect(contentsOf(done.messages)).toEqual([
      'Refunded 50.',
      expect.stringMatching('denied.*Too old.'),
      'Refunded 5.',
    ]);
    expect(ran).toEqual([5, 50]);
    expect((await agent().threads.read('t')).decisions.a).toEqual({ approve: true, by: 'lead' });
    expect(await agent().threads.list({ status: 'approval' })).toEqual([]);
  });

  test('holds back state updates and a direct return until the round is whole', async () => {
    const { agent } = setUp([calls('note', refund(50, 'a'))]);
    expect((await agent().invoke('Go', onThread)).state).toEqual({});
    const done = await agent().resume('t', { decisions: { a: { approve: true } } });
    expect(done).toMatchObject({ stopReason: 'direct', state: { noted: true } });
  });

  test('validates edited arguments, and tells the model of them', async () => {
    const { ran, agent, model } = setUp([calls(refund(50, 'a')), 'ok']);
    await agent().invoke('Go', onThread);
    const edit = (sum) => agent().resume('t', { decisions: { a: { approve: true, args: { sum } } } });
    await expect(edit(900)).rejects.toBeInstanceOf(ToolInputError);
    await edit('20');
    expect(ran).toEqual([20]);
    expect(model.requests[1].messages[2].content).toMatch(/Refunded 20.[^]*edited[^]*\{"sum":20\}/);
  });

  test.each([[{ a: { approve: true }, ghost: { approve: true } }], [{ a: { approve: 'false' } }], [{ a: true }]])(
    'changes nothing for the decisions %j',
    async (decisions) => {
      const { ran, agent } = setUp([calls(refund(50, 'a'))]);
      await agent().invoke('Go', onThread);
      const before = await agent().threads.read('t');
      expect(await rejection(agent().resume('t', { decisions }))).toBeInstanceOf(UsageError);
      expect(await agent().threads.read('t')).toEqual(before);
      expect(ran).toEqual([]);
    },
  );

  test('runs a call once when it is approved twice at the same time', async () => {
    const { ran, agent } = setUp([calls(refund(50, 'a')), 'ok']);
    await agent().invoke('Go', onThread);
    const both = await Promise.allSettled(
      [1, 2].map(() => agent().resume('t', { decisions: { a: { approve: true } } })),
    );
    expect(both.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
    expect(ran).toEqual([50]);
  });

  test.each([[{ banned: true }], [{ hidden: true }]])(
    'checks the guards again, with the context %j',
    async (context) => {
      const { ran, agent } = setUp([calls(refund(50, 'a')), 'ok']);
      await agent().invoke('Go', onThread);
      await agent().resume('t', { context, decisions: { a: { approve: true } } });
      expect(ran).toEqual([]);
    },
  );

  test('is denied by a new message', async () => {
    const { ran, agent } = setUp([calls(refund(50, 'a')), 'ok']);
    await agent().invoke('Go', onThread);
    const { messages } = await agent().invoke('Never mind', onThread);
    expectValidHistory(messages);
    expect(contentsOf(messages)).toEqual([expect.stringMatching('denied')]);
    await expect(agent().resume('t', { decisions: { a: { approve: true } } })).rejects.toThrow('not pending');
    expect(ran).toEqual([]);
  });

  test('counts toward maxSteps across pauses', async () => {
    const { agent } = setUp([calls(refund(50, 'a'))], { maxSteps: 1 });
    await agent().invoke('Go', onThread);
    await expect(agent().resume('t', { decisions: { a: { approve: true } } })).rejects.toThrow('Raise maxSteps');
  });

  test("is out of another tenant's reach, like the rest of the thread", async () => {
    const { ran, agent } = setUp([calls(refund(50, 'a')), 'Hello.'], { scope: ({ tenant }) => [tenant] });
    const [ours, theirs] = [{ context: { tenant: 'acme' } }, { context: { tenant: 'other' } }];
    await agent().invoke('Go', { ...onThread, ...ours });
    expect(await agent().threads.read('t', theirs)).toBeNull();
    expect(await agent().threads.list(theirs)).toEqual([]);
    expect(await agent().threads.delete('t', theirs)).toBe(false);
    await expect(agent().resume('t', { ...theirs, decisions: { a: { approve: true } } })).rejects.toThrow('no thread');
    expect((await agent().invoke('Hi', { ...onThread, ...theirs })).messages).toHaveLength(2);
    await expect(agent().threads.list()).rejects.toThrow('Part 1 of the scope');
    await expect(agent().invoke('Hi', { context: { tenant: '' } })).rejects.toThrow('Part 1 of the scope');
    expect((await agent().threads.read('t', ours)).pending).toHaveLength(1);
    expect(await agent().threads.delete('t', ours)).toBe(true);
    expect(ran).toEqual([]);
  });
});
