import { agentTool, createAgent, humanMessage, InMemoryThreads, ModelError, textOf, toolResult } from 'toolwright';
import { UnknownOutcomeException } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expectValidHistory } from '../support/history';
import { calls, collect, tool } from '../support/script';

const onThread = { threadId: 't' };
const words = (length) => 'the job ran well and ended '.repeat(length / 27);
const sizeOf = ({ messages, tools }) => JSON.stringify([messages, tools]).length;
const overflow = (tokens?) => new ModelError('Too long.', { provider: 'p', refused: 'overflow', tokens });
const refusal = () => new ModelError('Filtered.', { provider: 'p', refused: 'content' });

/** A model behind a provider that answers some requests with an error. */
function behind(refuse, answer: any = () => 'ok', name = 'small') {
  const [refused, taken] = [[], []];
  const script = scriptedModel((request) => {
    const error = refuse(request);
    (error ? refused : taken).push(request);
    expectValidHistory(request.messages);
    return error || answer(request);
  });
  return { generate: script.generate, info: { provider: 'p', model: name }, refused, taken };
}
const loadOnce = ({ messages }) => (messages.at(-1).role === 'tool' ? 'ok' : calls('load'));

describe.each([
  ['with its limit', (size) => ({ limit: 10_000, sent: size / 4 })],
  ['without one', () => undefined],
])('after an overflow %s', (_how, tokensOf) => {
  const small = (answer?) =>
    behind((request) => sizeOf(request) > 40_000 && overflow(tokensOf(sizeOf(request))), answer);

  test('the same run goes on, no call is repeated, and another process knows the limit', async () => {
    const [threads, load, model] = [new InMemoryThreads(), jest.fn(() => words(9000)), small(loadOnce)];
    for (let turn = 0; turn < 20; turn++) {
      const agent = createAgent({ model, threads, toolkits: [tool('load', load)] });
      expect((await agent.invoke('Load it.', onThread)).output).toBe('ok');
    }
    expect([load.mock.calls.length, model.refused.length]).toEqual([20, 1]);
  });

  test('a later message stays whole, however far its results are cut', async () => {
    const model = small(({ messages }) =>
      messages.at(-1).content === words(2000) ? calls(...Array(60).fill('load')) : 'ok',
    );
    const agent = createAgent({ model, threads: new InMemoryThreads(), toolkits: [tool('load', () => words(9000))] });
    await agent.invoke(words(600_000), onThread);
    await agent.invoke(words(2000), onThread);
    expect(model.taken.at(-1).messages.map(({ content }) => content)).toContain(words(2000));
  });

  test('a pasted message is cut, and the model can read on in it', async () => {
    const model = small(({ messages }) => {
      const [, handle] = textOf(messages[0].content).match(/handle "(.*?)"/) ?? [];
      return messages.at(-1).role === 'tool'
        ? messages.at(-1).content
        : calls(['read_result', { handle, query: 'the code' }]);
    });
    const agent = createAgent({ model, threads: new InMemoryThreads() });
    const events = await collect(agent.stream(`${words(600_000)} The code is 4711.`, onThread));
    expect(events.at(-1).result.output).toMatch('4711');
    expect(events.at(-1).result.messages[0].content.length).toBeGreaterThan(599_000);
    expect(events[0]).toEqual({ type: 'withheld', reason: 'length', indexes: [0] });
  });
});

test('an overflow that nothing can mend is the error of its run, and hides nothing for good', async () => {
  let isBroken = false;
  const model = behind(() => isBroken && overflow());
  const agent = createAgent({ model, threads: new InMemoryThreads() });
  await agent.invoke(words(3000), onThread);
  isBroken = true;
  await expect(agent.invoke('Two', onThread)).rejects.toThrow('Too long.');
  expect(model.refused.length).toBeLessThan(5);
  isBroken = false;
  await agent.invoke('Three', onThread);
  expect(model.taken.at(-1).messages[0].content).toBe(words(3000));
});

test('a file at an address that overflows is left out, and teaches no limit', async () => {
  const model = behind(({ messages }) => JSON.stringify(messages).includes('book.pdf') && overflow());
  const agent = createAgent({ model, threads: new InMemoryThreads() });
  const file = { type: 'file', mediaType: 'application/pdf', url: 'https://example.com/book.pdf' } as const;
  await agent.invoke({ messages: [humanMessage([{ type: 'text', text: 'Read it.' }, file])] }, onThread);
  await agent.invoke(words(20_000), onThread);
  expect(model.taken.at(-1).messages.at(-1).content).toBe(words(20_000));
});

test('a request of too many bytes loses its inline media, the older first, and teaches no limit', async () => {
  const tooLarge = () => new ModelError('Too large.', { provider: 'p', status: 413, refused: 'overflow' });
  const model = behind((request) => sizeOf(request) > 100_000 && tooLarge());
  const agent = createAgent({ model, threads: new InMemoryThreads() });
  const photo = (bytes) => ({ messages: [humanMessage([{ type: 'image', url: `data:image/png;base64,${bytes}` }])] });
  const lastSent = () => JSON.stringify(model.taken.at(-1).messages);
  for (const input of ['I am in Oslo.', photo('A'.repeat(60_000)), photo('B'.repeat(60_000))])
    await agent.invoke(input, onThread);
  expect([lastSent().includes('AAAA'), lastSent().includes('BBBB')]).toEqual([false, true]);
  await agent.invoke(photo('C'.repeat(200_000)), onThread);
  expect([lastSent().includes('BBBB'), lastSent().includes('CCCC')]).toEqual([true, false]);
  await agent.invoke(words(30_000), onThread);
  expect([lastSent().includes('Oslo'), lastSent().includes(words(30_000))]).toEqual([true, true]);
});

test.each([
  ['the next message', (agent) => agent.invoke('Hello?', onThread)],
  ['resume', (agent) => agent.resume('t')],
])('a request that passes a rate limit by itself fails, and is compacted for %s', async (_what, goOn) => {
  const limited = (sent) =>
    new ModelError('Too large for a minute.', {
      provider: 'p',
      status: 429,
      retryable: true,
      tokens: { limit: 10_000, sent },
    });
  const model = behind(
    (request) => sizeOf(request) > 40_000 && limited(sizeOf(request) / 4),
    ({ messages }) => (messages.length === 1 ? calls('load') : 'ok'),
  );
  const agent = createAgent({ model, threads: new InMemoryThreads(), toolkits: [tool('load', () => words(60_000))] });
  await expect(agent.invoke('Load it.', onThread)).rejects.toMatchObject({ retryable: true });
  expect((await goOn(agent)).output).toBe('ok');
});

describe('what a fallback refuses', () => {
  function during(refuse) {
    const state = { isDown: true };
    const first = behind(
      () => state.isDown && new ModelError('Down.', { provider: 'p', retryable: true }),
      undefined,
      'first',
    );
    const second = behind(refuse);
    const agent = createAgent({ model: [first, second], threads: new InMemoryThreads() });
    return { state, first, second, send: (input) => agent.invoke(input, onThread) };
  }

  test('for its length sets no limit for the first model', async () => {
    const { state, first, send } = during((request) => sizeOf(request) > 20_000 && overflow());
    await send(words(40_000));
    state.isDown = false;
    await send(words(50_000));
    expect(first.taken.at(-1).messages.at(-1).content).toBe(words(50_000));
  });

  test('for its content stays withheld from it alone', async () => {
    const { state, first, second, send } = during(
      ({ messages }) => JSON.stringify(messages).includes('FORBIDDEN') && refusal(),
    );
    state.isDown = false;
    await send('I am in Oslo.');
    state.isDown = true;
    await expect(send('FORBIDDEN')).rejects.toThrow('Filtered.');
    for (const text of ['Sorry.', 'Where am I?']) await send(text);
    expect(JSON.stringify(second.taken.at(-1).messages)).toMatch(/Oslo.*was withheld.*Sorry.*"ok".*Where am I/);
    state.isDown = false;
    await send('And now?');
    expect(JSON.stringify(first.taken.at(-1).messages)).toMatch('FORBIDDEN');
  });
});

describe('after a refusal of content', () => {
  const image = (name) => ({ type: 'image', url: `https://example.com/${name}.png` }) as const;
  const refusing = (word, answer?, name?) =>
    behind(({ messages }) => JSON.stringify(messages).includes(word()) && refusal(), answer, name);
  const shown = (model) => JSON.stringify(model.taken.at(-1).messages);

  test('the newest media go first, for that model alone', async () => {
    const threads = new InMemoryThreads();
    const model = refusing(() => 'huge.png');
    const agent = createAgent({ model, threads });
    await agent.invoke({ messages: [humanMessage([image('fine')])] }, onThread);
    const events = await collect(
      agent.stream({ messages: [humanMessage([{ type: 'text', text: 'See?' }, image('huge')])] }, onThread),
    );
    await createAgent({ model, threads }).invoke('And now?', onThread);
    expect(events).toContainEqual({ type: 'withheld', reason: 'refused', indexes: [2] });
    expect([shown(model), model.refused.length]).toEqual([
      expect.stringMatching(/fine\.png.*See\?.*image was withheld/),
      1,
    ]);

    const other = behind(() => false, undefined, 'other');
    await agent.invoke('And you?', { ...onThread, model: other });
    expect(shown(other)).toMatch('huge.png');
  });

  test('a result goes, and its call and status stay', async () => {
    const model = refusing(() => 'FORBIDDEN', loadOnce);
    const toolkits = [tool('load', () => toolResult({ content: [{ type: 'text', text: 'FORBIDDEN' }, image('a')] }))];
    const { messages } = await createAgent({ model, toolkits }).invoke('Load it.');
    expect(shown(model)).toMatch(/Load it\..*"load".*status \\"success\\"/);
    expect(textOf(messages[2].content)).toBe('FORBIDDEN');
  });

  test('a filtered message fails its own turn, and only it is withheld from the next', async () => {
    const model = refusing(() => 'FORBIDDEN');
    const agent = createAgent({ model, threads: new InMemoryThreads() });
    await agent.invoke('I am in Oslo.', onThread);
    await expect(agent.invoke('FORBIDDEN', onThread)).rejects.toThrow('Filtered.');
    expect(model.refused.length).toBeLessThanOrEqual(4);
    await agent.invoke('Sorry.', onThread);
    expect(shown(model)).toMatch(/Oslo.*"ok".*was withheld.*Sorry/);
  });

  test.each([false, true])(
    "the model's own last answer goes, and nothing older (after a failed turn: %s)",
    async (hasFailed) => {
      const model = refusing(
        () => 'FORBIDDEN',
        ({ messages }) => (messages.at(-1).content === 'A story.' ? 'FORBIDDEN' : 'ok'),
      );
      const agent = createAgent({ model, threads: new InMemoryThreads() });
      for (const text of ['I am in Oslo.', 'A story.']) await agent.invoke(text, onThread);
      if (hasFailed) await expect(agent.invoke('FORBIDDEN too', onThread)).rejects.toThrow('Filtered.');
      await agent.invoke('Where am I?', onThread);
      expect(shown(model)).toMatch(/Oslo.*"ok".*A story.*reply was withheld.*Where am I/);
    },
  );

  describe('that comes as an empty reply', () => {
    const usage = { inputTokens: 10, outputTokens: 0 };
    function filtered() {
      const model = behind(
        () => false,
        ({ messages }) =>
          JSON.stringify(messages).includes('FORBIDDEN')
            ? { text: '', finish: 'refusal', usage }
            : { text: 'ok', usage },
      );
      const agent = createAgent({ model, threads: new InMemoryThreads() });
      return { model, send: (text) => agent.invoke(text, onThread) };
    }

    test('its turn ends at once, and the next is answered without it', async () => {
      const { model, send } = filtered();
      await send('I am in Oslo.');
      expect([(await send('FORBIDDEN')).stopReason, model.taken.length]).toEqual(['refusal', 2]);
      expect(await send('Sorry.')).toMatchObject({ output: 'ok', usage: { inputTokens: 20 } });
      expect(shown(model)).toMatch(/Oslo.*"ok".*was withheld.*Sorry/);
    });

    test('so it is in a history that the application keeps', async () => {
      const agent = createAgent({ model: filtered().model });
      let result = await agent.invoke('FORBIDDEN');
      for (const text of ['Sorry.', 'And now?']) {
        result = await agent.invoke({ messages: [...result.messages, humanMessage(text)] });
        expect(result.output).toBe('ok');
      }
    });

    test('one in which the provider ran a call is never asked for again', async () => {
      const message = { role: 'assistant', content: '', serverToolCalls: [{ id: 'a', type: 'mcp_call', details: {} }] };
      const generate = jest.fn(async () => ({ message, finish: 'refusal' }));
      const agent = createAgent({ model: { generate } as any, threads: new InMemoryThreads() });
      for (const text of ['One.', 'Two.']) await agent.invoke(text, onThread);
      expect(generate).toHaveBeenCalledTimes(2);
    });

    test('that of a fallback withholds nothing from the first model', async () => {
      let isDown = true;
      const first = behind(
        () => isDown && new ModelError('Down.', { provider: 'p', retryable: true }),
        undefined,
        'first',
      );
      const agent = createAgent({ model: [first, filtered().model], threads: new InMemoryThreads() });
      for (const text of ['FORBIDDEN', 'Sorry.']) await agent.invoke(text, onThread);
      isDown = false;
      await agent.invoke('And now?', onThread);
      expect(shown(first)).toMatch(/FORBIDDEN.*Sorry.*"ok"/);
    });

    test('a second message that is refused by itself hides nothing else', async () => {
      const { model, send } = filtered();
      for (const text of ['I am in Oslo.', 'FORBIDDEN']) await send(text);
      expect((await send('FORBIDDEN again')).stopReason).toBe('refusal');
      expect((await send('Sorry.')).output).toBe('ok');
      expect(shown(model)).toMatch('Oslo');
    });
  });

  test('old text that the filter has come to refuse goes in the last attempt', async () => {
    let word = 'nothing';
    const model = refusing(() => word, loadOnce);
    const agent = createAgent({
      model,
      threads: new InMemoryThreads(),
      toolkits: [tool('load', () => toolResult({ content: [image('a')] }))],
    });
    for (const text of ['An OLD word.', 'More.']) await agent.invoke(text, onThread);
    word = 'OLD';
    expect((await agent.invoke('Harmless.', onThread)).output).toBe('ok');
    expect(model.refused.length).toBeLessThanOrEqual(3);
  });

  test("the arguments of a sub-agent's calls go too, and those of later turns still show", async () => {
    const notes = ['FORBIDDEN', 'fine'].flatMap((text) => [calls(['note', { text }]), words(900)]);
    const inner = createAgent({ model: scriptedModel(notes), toolkits: [tool('note', () => 'ok')] });
    const model = refusing(
      () => 'FORBIDDEN',
      ({ messages }) => (messages.at(-1).role === 'tool' ? 'ok' : calls(['ask', { input: 'Note it.' }])),
    );
    const toolkits = [agentTool(inner, { name: 'ask', description: 'Ask.' })];
    const agent = createAgent({ model, toolkits, threads: new InMemoryThreads(), maxResultChars: 300 });
    for (const text of ['One.', 'Two.']) await agent.invoke(text, onThread);
    expect(shown(model)).toMatch(/- note succeeded".*- note succeeded: \{\\"text\\":\\"fine/);
  });

  test.each(['expired.png', 'OLD'])('%s goes from what stands in for a compacted turn', async (bad) => {
    let word = 'nothing';
    const steps = [calls(['note', { tag: 'OLD', text: words(30_000) }])];
    const model = refusing(
      () => word,
      () => steps.shift() ?? 'ok',
    );
    const toolkits = [tool('note', () => 'ok')];
    const agent = createAgent({ model, toolkits, threads: new InMemoryThreads(), contextBudget: 5000 });
    await agent.invoke({ messages: [humanMessage([image('expired')])] }, onThread);
    expect(shown(model)).toMatch(/expired\.png.*were dropped.*OLD/);
    word = bad;
    expect((await agent.invoke('Harmless.', onThread)).output).toBe('ok');
  });
});

describe('what ran', () => {
  const shortenings = [
    ['cut', () => false, { maxResultChars: 300 }],
    ['cleared', () => false, { contextBudget: 4000 }],
    ['withheld', ({ messages }) => JSON.stringify(messages).includes('the job ran') && refusal(), {}],
  ] as const;
  async function shownResult(refuse, options, pay) {
    const steps = [calls(['pay', { euros: 500 }]), calls('load')];
    const model = behind(refuse, () => steps.shift() ?? 'ok');
    const toolkits = [tool('pay', pay, { approval: true }), tool('load', () => words(3000))];
    const approve = () => ({ approve: true, args: { euros: 20 } });
    await createAgent({ model, toolkits, ...options }).invoke('Pay.', { approve } as any);
    return model.taken.at(-1).messages.find(({ name }) => name === 'pay').content;
  }

  test.each(shortenings)("keeps a person's edit when its result is %s", async (_how, refuse, options) => {
    const content = await shownResult(refuse, options, () => words(11_000));
    expect([content.length < 1000, content]).toEqual([true, expect.stringContaining('used: {"euros":20}')]);
  });

  test.each(shortenings)('stays unknown when its result is %s', async (_how, refuse, options) => {
    const content = await shownResult(refuse, options, () =>
      Promise.reject(new UnknownOutcomeException(words(11_000))),
    );
    expect([content.length < 1000, content]).toEqual([true, expect.stringContaining('outcome is unknown')]);
  });

  test.each([
    ['one call larger than the budget', 1, 120_000],
    ['3,000 small calls', 3000, 0],
  ])('stays in view after %s', async (_name, count, length) => {
    const mails = Array.from({ length: count }, (_, index) => ['send_mail', { body: words(length), to: `p${index}` }]);
    const rounds = [0, 1000, 2000]
      .filter((from) => from < count)
      .map((from) => calls(...mails.slice(from, from + 1000)));
    const model = scriptedModel([...rounds, 'Sent.']);
    await createAgent({ model, toolkits: [tool('send_mail', () => 'sent')], contextBudget: 32_000 }).invoke('Write.');
    const { messages } = model.requests.at(-1);
    expect(messages.at(-2).content).toBe('Write.');
    expect(messages.at(-1).content).toMatch(
      count === 1 ? /send_mail succeeded: \{"to":"p0"/ : 'send_mail succeeded (3000 calls)',
    );
  });

  test('and the task stay in view after a correction', async () => {
    const notes = Array.from({ length: 12 }, (_, n) => calls(['note', { text: words(800), n }]));
    const model = scriptedModel(['Not JSON.', ...notes, '{}']);
    await createAgent({
      model,
      toolkits: [tool('note', () => 'ok')],
      contextBudget: 2500,
      outputSchema: { type: 'object' },
    }).invoke('TASK');
    expect(model.requests.every(({ messages }) => messages.some(({ content }) => content === 'TASK'))).toBe(true);
    expect(JSON.stringify(model.requests.at(-1).messages).match(/n\\?":\d+/g)).toHaveLength(12);
  });
});

describe('a summary', () => {
  async function after60Turns(summarize) {
    const threads = new InMemoryThreads();
    const plain = createAgent({ model: scriptedModel(() => 'ok'), threads });
    for (let turn = 0; turn < 60; turn++) await plain.invoke(`FACT${turn}_ ${words(500)}`, onThread);
    const model = scriptedModel(() => 'ok');
    const agent = createAgent({ model, threads, contextBudget: { maxTokens: 2000, summarize } });
    return { model, goOn: () => agent.invoke('Go on.', onThread) };
  }

  test('covers all that is dropped, in parts that its model takes, and outlasts an empty one', async () => {
    const summarize = behind(
      (request) => sizeOf(request) > 3000 && overflow(),
      () => (summarize.taken.length === 1 ? 'THE GIST' : { text: '', finish: 'length' }),
    );
    const { model, goOn } = await after60Turns(summarize);
    await goOn();
    const seen = JSON.stringify([summarize.taken, model.requests]);
    expect(new Set(seen.match(/FACT\d+_/g)).size).toBe(60);
    expect(model.requests[0].messages[0].content).toMatch('THE GIST');
  });

  test('that meets an outage drops nothing', async () => {
    let isDown = true;
    const summarize = behind(() => isDown && new ModelError('Down.', { provider: 'p', retryable: true }));
    const { goOn } = await after60Turns(summarize);
    await expect(goOn()).rejects.toThrow('Down.');
    isDown = false;
    await goOn();
    expect(JSON.stringify(summarize.taken)).toMatch('FACT0_');
  });
});

test('millions of capitals break no later count of tokens', async () => {
  const agent = createAgent({ model: scriptedModel(['ok']), contextBudget: 32_000, threads: new InMemoryThreads() });
  await expect(agent.invoke(`€ ${'A'.repeat(12e6)}`, onThread)).rejects.toThrow('contextBudget');
  expect((await agent.invoke('Hi', onThread)).output).toBe('ok');
});
