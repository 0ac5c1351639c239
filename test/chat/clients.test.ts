import { agentTool, createAgent, createTool, initChatModel } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { until } from '../storage/support/waiting';
import { chatChunk, events, startProvider } from '../support/provider-server';
import { calls, gate, never, tool } from '../support/script';
import { desk as deskOf, streaming } from './support/desk';

const PAY = calls(['pay', { euros: 5 }]);
const ASK = calls(['ask_user', { question: 'Which day?', choices: ['Monday'] }]);

describe.each([6, 7])('the client of ai %i', (version) => {
  const desk = (script, options = {}) => deskOf(script, { version, canApprove: () => true, ...options });

  test('holds a conversation, with reasoning and a tool that is shown', async () => {
    const script = [
      { text: 'I will look.', reasoning: 'Hm.', ...calls(['weather', { city: 'Oslo' }]) },
      'It is **cold**.',
      'Bye.',
    ];
    const { client, history } = desk(script, { show: ['weather'], reasoning: true });
    const chat = client();
    await chat.sendMessage({ text: 'Weather?' });
    expect(chat.parts()).toMatchObject([
      { type: 'reasoning', text: 'Hm.' },
      { type: 'text', text: 'I will look.' },
      { type: 'tool-weather', state: 'output-available', input: { city: 'Oslo' }, output: { degrees: 7 } },
      { type: 'text', text: 'It is **cold**.', state: 'done' },
    ]);
    await chat.sendMessage({ text: 'Thanks' });
    await chat.expectHistory();
    expect((await history('')).threads).toMatchObject([{ id: 't', title: 'Weather?', status: 'finished' }]);
  });

  test('sees the arguments of a shown tool as they are written, and its progress', async () => {
    const [rest, data] = [gate(), []];
    const deltas = [
      { type: 'arguments', id: 'a', name: 'pay', text: '{"euros":' },
      { type: 'arguments', id: 'b', name: 'draw', text: '{"title":"Sal' },
    ];
    const draw = tool('draw', (_, { streamWriter }) => streamWriter({ percent: 50 }));
    const chat = desk([streaming(deltas, () => rest.opened)], { show: ['draw'], toolkits: [draw] }).client({
      onData: (part) => data.push(part.data),
    });
    const sending = chat.sendMessage({ text: 'Go' });
    await until(() => chat.parts()[1]?.input);
    expect(chat.parts().map(({ state, input }) => [state, input])).toEqual([
      ['input-streaming', undefined],
      ['input-streaming', { title: 'Sal' }],
    ]);
    rest.open(calls(['pay', { euros: 5 }, 'a'], ['draw', { title: 'Sales' }, 'b']));
    await sending;
    await chat.expectHistory();
    expect(data).toEqual([{ toolCallId: 'b', data: { percent: 50 } }]);
  });

  test('approves a call, which is signed by the server', async () => {
    const { client, payments, thread } = desk([PAY, 'Paid.']);
    const chat = client();
    await chat.sendMessage({ text: 'Pay' });
    expect(chat.parts()).toMatchObject([{ state: 'approval-requested', input: { euros: 5 } }]);
    await chat.expectHistory();
    await chat.decide('call_1', true);
    await chat.expectHistory();
    expect(chat.parts()).toMatchObject([{ state: 'output-available', output: null }, { text: 'Paid.' }]);
    expect([payments, (await thread()).decisions]).toEqual([[5], { call_1: { approve: true, by: 'ann' } }]);
  });

  test('denies a call after a reload, and the model gets the reason', async () => {
    const { client, payments, model, history } = desk([PAY, 'Not paid.']);
    await client().sendMessage({ text: 'Pay' });
    const chat = client({ messages: (await history()).messages });
    await chat.decide('call_1', false, 'Too much');
    await chat.expectHistory();
    expect(chat.parts()[0]).toMatchObject({
      state: 'output-denied',
      approval: { approved: false, reason: 'Too much' },
    });
    expect([payments, model.requests[1].messages.at(-1).content]).toEqual([[], expect.stringContaining('Too much')]);
  });

  test('answers a question with text that looks like JSON, and then approves the call beside it', async () => {
    const { client, model, payments } = desk([{ calls: [...ASK.calls, ...PAY.calls] }, 'Done.']);
    const chat = client();
    await chat.sendMessage({ text: 'Book' });
    await chat.expectHistory();
    await chat.answer('call_1', '[1]');
    await chat.expectHistory();
    expect(chat.parts()).toMatchObject([{ output: '[1]' }, { state: 'approval-requested' }]);
    await chat.decide('call_2', true);
    await chat.expectHistory();
    expect([payments, model.requests[1].messages.at(-2).content]).toEqual([[5], '[1]']);
  });

  test('runs a client tool only after its approval, and is not handed any other call', async () => {
    const locate = createTool({ name: 'locate', description: 'Locate.', external: true, approval: true });
    const { client, model } = desk([calls('weather', 'locate'), 'Near.'], {
      toolkits: [locate],
      clientTools: ['locate'],
    });
    const handed = [];
    const chat = client({
      onToolCall({ toolCall: { toolName, toolCallId } }) {
        handed.push(toolName);
        void chat.addToolOutput({ tool: toolName, toolCallId, output: { lat: 59 } });
      },
    });
    await chat.sendMessage({ text: 'Where?' });
    expect(handed).toEqual([]);
    await chat.decide('call_2', true);
    await until(() => chat.finished() === 3);
    await chat.expectHistory();
    expect([handed, model.requests[1].messages.at(-1).content]).toEqual([['locate'], '{"lat":59}']);
  });

  test('is asked again after an answer of the wrong type', async () => {
    const chat = desk([ASK, 'Booked.']).client();
    await chat.sendMessage({ text: 'Book' });
    await chat.answer('call_1', { day: 1 });
    expect([chat.status, chat.parts()[0].state]).toEqual(['error', 'input-available']);
    await chat.answer('call_1', 'Monday');
    await chat.expectHistory();
    expect(chat.text()).toBe('Booked.');
  });

  test("approves a sub-agent's call", async () => {
    const paid = jest.fn(() => 'ok');
    const clerk = createAgent({
      model: scriptedModel([calls('look', 'wire'), 'Wired.']),
      toolkits: [tool('look', () => 1), tool('wire', paid, { approval: true })],
    });
    const toolkits = [agentTool(clerk, { name: 'clerk', description: 'Ask the clerk.' })];
    const chat = desk([calls(['clerk', { input: 'Wire' }]), 'Done.'], { toolkits }).client();
    await chat.sendMessage({ text: 'Go' });
    await chat.expectHistory();
    expect(chat.parts()).toMatchObject([{ type: 'tool-clerk' }, { type: 'tool-wire', state: 'approval-requested' }]);
    await chat.decide('call_1/call_2', true);
    await chat.expectHistory();
    expect([paid.mock.calls.length, chat.text()]).toEqual([1, 'Done.']);
  });

  test('approves a call that the provider runs, and gets its citations', async () => {
    const citations = ['https://a.invalid/', 'https://a.invalid/', 'javascript:x'].map((url) => ({ type: 'url', url }));
    const replies = [
      { content: 'May I?', approvalRequests: [{ id: 'h', name: 'search', args: { q: 1 } }] },
      { content: 'Found.', citations },
    ];
    const generate = async () => ({ message: { role: 'assistant', ...replies.shift() }, finish: 'stop' });
    const chat = desk([], { agent: { model: { generate } } }).client();
    await chat.sendMessage({ text: 'Search' });
    await chat.expectHistory();
    await chat.decide('h', true);
    await chat.expectHistory();
    expect(chat.parts().slice(1)).toMatchObject([
      { type: 'tool-search' },
      { text: 'Found.' },
      { url: 'https://a.invalid/' },
    ]);
  });

  test('holds what a provider streams in pieces, with text on both sides of a call', async () => {
    const call = (fields) => chatChunk({ tool_calls: [{ index: 0, ...fields }] });
    const provider = await startProvider(
      events([
        chatChunk({ content: '<think>Hm.</think>\n\nI will ' }),
        call({ id: 'w', function: { name: 'weather', arguments: '{"ci' } }),
        call({ function: { arguments: 'ty":"Oslo"}' } }),
        chatChunk({ content: 'look. ' }, 'tool_calls'),
        '[DONE]',
      ]),
      events([chatChunk({ content: 'Cold.\n' }, 'stop'), '[DONE]']),
    );
    const model = initChatModel('compatible:m', { baseURL: provider.baseURL });
    const chat = desk([], { show: ['weather'], reasoning: true, agent: { model } }).client();
    await chat.sendMessage({ text: 'Weather?' }).finally(provider.close);
    await chat.expectHistory();
    expect(chat.parts()).toMatchObject([
      { text: 'Hm.' },
      { text: expect.stringMatching(/^I will look/) },
      { output: { city: 'Oslo' } },
      { type: 'text' },
    ]);
  });

  test('sends attachments', async () => {
    const { client, model } = desk(['A dot.']);
    const files = [
      { type: 'file', mediaType: 'image/png', filename: 'dot.png', url: 'data:image/png;base64,AAAA' },
      { type: 'file', mediaType: 'application/pdf', filename: 'bill.pdf', url: 'data:application/pdf;base64,JVBERg==' },
    ] as const;
    const chat = client();
    await chat.sendMessage({ text: 'What is it?', files: [...files] });
    await chat.expectHistory();
    expect(model.requests[0].messages[0].content).toMatchObject([
      { type: 'image', url: files[0].url },
      files[1],
      { type: 'text' },
    ]);
  });

  test('gets a direct result as the answer, and does not post again', async () => {
    const chat = desk([calls('report')], {
      toolkits: [tool('report', () => 'The report.', { returnDirect: true })],
    }).client();
    await chat.sendMessage({ text: 'Go' });
    await chat.expectHistory();
    expect([chat.text(), chat.posted.length]).toEqual(['The report.', 1]);
  });

  test('regenerates after a payment, and nothing is paid again', async () => {
    const { client, payments, model } = desk([PAY, 'Paid.', calls(['pay', { euros: 5 }]), 'It is paid.', 'All paid.']);
    const chat = client();
    await chat.sendMessage({ text: 'Pay' });
    await chat.decide('call_1', true);
    await chat.regenerate();
    await chat.expectHistory();
    expect(chat.text()).toBe('It is paid.');
    await chat.regenerate({ messageId: chat.lastMessage.id });
    await chat.expectHistory();
    expect([payments, chat.text(), model.requests[2].messages.at(-1).content]).toEqual([
      [5],
      'All paid.',
      'Receipt 81',
    ]);
  });

  test('regenerates an earlier answer, and a reloaded page follows that', async () => {
    const rest = gate();
    const { client, history, model } = desk(['One.', calls('weather'), 'Two.', () => rest.opened]);
    const chat = client();
    await chat.sendMessage({ text: 'First' });
    await chat.sendMessage({ text: 'Second' });
    const regenerating = chat.regenerate({ messageId: chat.messages[1].id });
    await until(() => model.requests.length === 4);
    const reloaded = client({ messages: (await history()).messages });
    const following = reloaded.resumeStream();
    await until(() => reloaded.status !== 'ready');
    rest.open('One again.');
    await Promise.all([regenerating, following]);
    for (const page of [chat, reloaded]) await page.expectHistory();
    expect([chat.messages.length, chat.text()]).toEqual([2, 'One again.']);
  });

  test('edits the message that led to a payment, and the model knows of the payment', async () => {
    const { client, payments, model } = desk([PAY, 'Paid.', 'You have paid 5 already.']);
    const chat = client();
    await chat.sendMessage({ text: 'Pay five' });
    await chat.decide('call_1', true);
    await chat.sendMessage({ text: 'Pay six', messageId: chat.messages[0].id });
    await chat.expectHistory();
    const seen = JSON.stringify(model.requests[2].messages);
    expect([payments, chat.messages.length]).toEqual([[5], 2]);
    expect(seen).toMatch(/pay succeeded.*euros.{2,3}5/);
    expect(seen).not.toContain('Pay five');
  });

  test('stops a reply, which keeps its text, and then has it written again', async () => {
    const { client, call, errors, thread } = desk([streaming(['Once upon'], never), 'The end.']);
    const chat = client();
    const sending = chat.sendMessage({ text: 'A story' });
    await until(() => chat.text() === 'Once upon');
    expect(await (await call('POST', '/t/stop')).json()).toEqual({ stopped: true });
    await sending;
    await chat.expectHistory();
    expect([chat.text(), (await thread()).status, errors]).toEqual(['Once upon', 'cancelled', []]);
    await chat.regenerate();
    await chat.expectHistory();
    expect(chat.text()).toBe('The end.');
  });

  test('stops a method, and the run does not start again by itself', async () => {
    const started = gate();
    const { client, call } = desk([calls('work')], { toolkits: [tool('work', () => (started.open(), never()))] });
    const chat = client();
    const sending = chat.sendMessage({ text: 'Go' });
    await started.opened;
    await call('POST', '/t/stop');
    await sending;
    await chat.expectHistory();
    expect([chat.parts()[0].errorText, chat.posted.length]).toEqual([expect.stringContaining('may or may not'), 1]);
  });

  test('is reloaded in mid-run, and follows it while the first tab has gone', async () => {
    const rest = gate();
    const step = async (request) => (await streaming(['It is '], () => rest.opened)(request), 'cold.');
    const wrapModelCall = async (request, next) => {
      const reply = await next(request);
      return reply.message.toolCalls ? reply : { ...reply, message: { ...reply.message, content: 'It is cold.' } };
    };
    const { client, history } = desk([calls('weather'), step], { agent: { middleware: [{ wrapModelCall }] } });
    const first = client();
    void first.sendMessage({ text: 'Weather?' });
    await until(() => first.text() === 'It is ');
    await first.stop();
    const chat = client({ messages: (await history()).messages });
    const following = chat.resumeStream();
    await until(() => chat.text() === 'It is ');
    rest.open();
    await following;
    await chat.expectHistory();
    expect(chat.text()).toBe('It is cold.');
  });

  describe('shows only what counts', () => {
    const counted = (chat) =>
      chat.parts().filter((part) => !(part.providerMetadata ?? part.resultProviderMetadata)?.toolwright.discarded);

    test('when a model call starts again', async () => {
      const deltas = ['It is wa', { type: 'arguments', id: 'x', name: 'weather', text: '{' }, { type: 'reset' }];
      const chat = desk([streaming(deltas, 'It is cold.')]).client();
      await chat.sendMessage({ text: 'Weather?' });
      expect([chat.status, counted(chat)]).toEqual(['ready', [{ type: 'text', text: 'It is cold.', state: 'done' }]]);
      if (version === 7) await chat.expectHistory();
      else
        expect(chat.parts().slice(0, 2)).toMatchObject([
          { text: expect.stringContaining('withdrawn'), state: 'done' },
          { state: 'output-error' },
        ]);
    });

    test('when an answer is corrected', async () => {
      const outputSchema = { type: 'object', required: ['n'] };
      const { client, history } = desk(['Seven', '{"n":7}'], { agent: { outputSchema } });
      const chat = client();
      await chat.sendMessage({ text: 'Count' });
      const { messages } = await history();
      expect(counted(chat)).toMatchObject([{ text: '{"n":7}' }]);
      expect([messages.length, messages[1].parts.slice(1)]).toEqual([2, counted(chat)]);
    });

    test('when a run fails, and a retry goes on after the payment', async () => {
      const error = new Error('secret');
      const { client, errors, payments } = desk([PAY, streaming(['It is pa'], error), 'Paid.']);
      const chat = client();
      await chat.sendMessage({ text: 'Pay' });
      await chat.decide('call_1', true);
      expect([chat.status, chat.error.message, errors]).toEqual(['error', 'The run failed.', [error]]);
      expect(counted(chat)).toMatchObject([{ state: 'output-available' }]);
      await chat.regenerate();
      expect([chat.status, chat.text(), payments]).toEqual(['ready', 'Paid.', [5]]);
      if (version === 7) await chat.expectHistory();
    });
  });

  test('is left without an empty message by a run that fails at once', async () => {
    const { client, history } = desk([new Error('Down'), 'Hello.']);
    const chat = client();
    await chat.sendMessage({ text: 'Hi' });
    expect([chat.status, chat.messages]).toEqual(['error', (await history()).messages]);
    await chat.sendMessage();
    await chat.expectHistory();
    expect(chat.text()).toBe('Hello.');
  });

  test('catches up when another tab has decided first', async () => {
    const { client, payments, history } = desk([PAY, 'Paid.']);
    const chat = client();
    await chat.sendMessage({ text: 'Pay' });
    const late = client({ messages: (await history()).messages });
    await chat.decide('call_1', true);
    await late.decide('call_1', true);
    await late.expectHistory();
    expect([payments, late.text()]).toEqual([[5], 'Paid.']);
  });

  test('goes on with an imported conversation, which it loads page by page', async () => {
    const { agent, client, history } = desk(['Later.']);
    const messages: any[] = [
      { role: 'system', content: 'Be brief.' },
      { role: 'assistant', content: 'Welcome.' },
      { role: 'user', content: 'Weather?' },
      { role: 'assistant', content: '', toolCalls: [{ id: 'c', name: 'weather', args: {} }] },
      { role: 'tool', toolCallId: 'c', content: 'Cold' },
      { role: 'assistant', content: 'Cold.' },
    ];
    await agent.threads.create('t', { context: { user: 'ann' }, messages });
    const last = await history('/t?limit=2');
    const first = await history(`/t?limit=2&before=${last.messages[0].id}`);
    expect([last.hasMore, first.hasMore, first.messages.length]).toEqual([true, false, 1]);
    expect(last.messages[1].parts[1]).toMatchObject({ type: 'tool-weather', state: 'output-available' });
    const chat = client({ messages: [...first.messages, ...last.messages] });
    await chat.sendMessage({ text: 'Bye' });
    await chat.expectHistory();
  });
});
