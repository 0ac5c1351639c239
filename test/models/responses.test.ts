import { UsageError } from 'toolwright';
import { events, json, responsesReply } from '../support/provider-server';
import { rejection } from '../support/script';
import { resultsFor, served, tool } from './fixtures';

const call = (id) => ({ type: 'function_call', id: `fc_${id}`, call_id: id, name: 'f', arguments: '{}' });
const thought = (id, text = '') => ({
  type: 'reasoning',
  id,
  encrypted_content: 'sealed',
  summary: text ? [{ type: 'summary_text', text }] : [],
});
const said = (text, phase?, annotations: object[] = []) => ({
  type: 'message',
  id: `msg_${text}`,
  role: 'assistant',
  status: 'completed',
  phase,
  content: [{ type: 'output_text', text, annotations }],
});
const itemEvent = (stage, item) => ({ type: `response.output_item.${stage}`, output_index: 0, item });

/** Receives `output`, and gives the message and a function that shows how a history is sent back. */
async function received(output, spec = 'openai:m', options = {}) {
  const { ask, server, sent } = await served(spec, [responsesReply(...output)], { api: 'responses', ...options });
  const reply = await ask();
  const resend = async (...messages) => {
    server.answer(responsesReply('Done.'));
    await ask({ messages });
    return sent().input;
  };
  return { ...reply, resend };
}

describe('a response', () => {
  test('with only text and calls is a plain message', async () => {
    const { message } = await received(['Hi', call('a')]);
    expect(message).toStrictEqual({ role: 'assistant', content: 'Hi', toolCalls: [{ id: 'a', name: 'f', args: {} }] });
  });

  test('goes back item for item, with each text stored once', async () => {
    const output = [thought('r1', 'First'), said('One', 'commentary'), thought('r2', 'Second'), said('Two'), call('a')];
    const { message, resend } = await received(output);
    expect(message).toMatchObject({ content: 'OneTwo', reasoning: 'First\n\nSecond' });
    expect(JSON.stringify(message.provider)).not.toMatch(/First|Second|"One|"Two/);
    expect(await resend(message)).toEqual(output);
  });

  test('keeps commentary out of the answer', async () => {
    const output = [said('Looking.', 'commentary'), said('42', 'final_answer')];
    const { message, resend } = await received(output);
    expect(message.content).toBe('42');
    expect(await resend(message)).toEqual(output);
  });

  test('goes back with the text and ids that it has now', async () => {
    const { message, resend } = await received([thought('r'), said('Secret'), call('a')]);
    const edited = { ...message, content: '[taken out]', toolCalls: [{ ...message.toolCalls![0], id: 'b' }] };
    expect((await resend(edited, ...resultsFor(edited))).slice(1)).toMatchObject([
      { content: [{ text: '[taken out]' }] },
      { call_id: 'b' },
      { call_id: 'b', output: 'ok' },
    ]);
  });

  test('goes back without reasoning that led to nothing', async () => {
    const { message, resend } = await received([said('Hi'), thought('r1'), thought('r2')]);
    expect(await resend(message)).toEqual([expect.objectContaining({ type: 'message' })]);
  });

  test('goes back with bare reasoning only if the provider stores it', async () => {
    const output = [{ type: 'reasoning', id: 'r', summary: [] }, call('a')];
    for (const store of [true, false]) {
      const { message, resend } = await received(output, 'openai:m', { params: { store } });
      expect(await resend(message)).toEqual(store ? output : output.slice(1));
    }
  });

  test('goes back to DeepSeek with nothing between its calls', async () => {
    const { message, resend } = await received([thought('r'), call('a'), said('And'), call('b')], 'deepseek:m');
    expect((await resend(message)).map(({ id }) => id)).toEqual(['r', 'msg_And', 'fc_a', 'fc_b']);
  });

  test('places a citation in the whole text', async () => {
    const cited = said('source', undefined, [{ type: 'url_citation', start_index: 0, end_index: 6 }]);
    const { content, citations } = (await received([said('See the '), cited])).message;
    expect(content.slice(citations![0].startIndex, citations![0].endIndex)).toBe('source');
  });

  test('that a filter stopped is a refusal with no calls', async () => {
    const filtered = {
      ...responsesReply(call('a')),
      status: 'incomplete',
      incomplete_details: { reason: 'content_filter' },
    };
    const { finish, message } = await (await served('openai:m', [filtered])).ask();
    expect([finish, message.toolCalls]).toEqual(['refusal', undefined]);
  });
});

describe('a streamed response', () => {
  const replyTo = async (list) => (await served('openai:m', [events(list)])).stream();
  const completed = (...output) => ({ type: 'response.completed', response: responsesReply(...output) });

  test('may change its item ids from event to event', async () => {
    const list = [itemEvent('added', { ...call('a'), id: 'one' }), itemEvent('done', call('a')), completed(call('a'))];
    expect((await replyTo(list)).message.toolCalls).toEqual([{ id: 'a', name: 'f', args: {} }]);
  });

  test('may name its output only at the end', async () => {
    expect((await replyTo([completed('Hi')])).deltas).toEqual([{ type: 'text', text: 'Hi' }]);
  });

  test('that is cut inside a call gives that call as truncated', async () => {
    const reply = await replyTo([itemEvent('added', call('a')), { type: 'response.incomplete', response: {} }]);
    expect(reply).toMatchObject({ finish: 'length', message: { toolCalls: [{ problem: expect.any(String) }] } });
  });

  test.each([
    ['closes after a whole call', [itemEvent('done', call('a')), '[DONE]'], 'broke off'],
    ['completes with a call open', [itemEvent('added', call('a')), completed()], 'broke off'],
    ['has a flat error event', [{ type: 'error', code: 'server_error', message: 'Oops' }], 'Oops'],
    ['fails', [{ type: 'response.failed', response: { error: { code: 'server_error', message: 'Oops' } } }], 'Oops'],
  ])('that %s is an error', async (_name, list, text) => {
    expect(await rejection(replyTo(list))).toMatchObject({ message: expect.stringContaining(text), retryable: true });
  });
});

describe('server tools', () => {
  const serverTools = [{ type: 'web_search' }];

  test('are sent beside local ones', async () => {
    const { ask, sent } = await served('openai:m', [responsesReply('Hi')]);
    await ask({ tools: [tool('f')], serverTools });
    expect(sent().tools).toMatchObject([{ name: 'f' }, ...serverTools]);
  });

  test('are refused on Chat Completions, before any request', async () => {
    const { model, ask } = await served('deepseek:m');
    expect(() => model.check({ serverTools })).toThrow(/Responses API.*deepseek/);
    await expect(ask({ serverTools })).rejects.toBeInstanceOf(UsageError);
  });

  test('are refused if the client would have to run them', async () => {
    const { model } = await served('openai:m');
    expect(() => model.check({ serverTools: [...serverTools, { type: 'local_shell' }] })).toThrow('serverTools[1]');
  });
});

describe('a hosted approval request', () => {
  const request = { type: 'mcp_approval_request', id: 'q', server_label: 'shop', name: 'buy', arguments: '{"n":1}' };
  const ran = { ...request, type: 'mcp_call', id: 'c', approval_request_id: 'q', output: 'Bought' };
  const answer = { type: 'mcp_approval_response', approval_request_id: 'q' };
  const decided = (message, decision) => ({
    ...message,
    approvalRequests: message.approvalRequests.map((one) => ({ ...one, decision })),
  });

  test('is no tool call, and goes back with its decision', async () => {
    const { message, resend } = await received([thought('r'), request]);
    expect(message.toolCalls).toBeUndefined();
    expect(message.approvalRequests).toMatchObject([{ id: 'q', name: 'buy', args: { n: 1 } }]);
    const approved = await resend(decided(message, { approve: true, reason: 'Fine' }));
    expect(approved).toEqual([thought('r'), request, { ...answer, approve: true }]);
    const denied = await resend(decided(message, { approve: false, reason: 'No' }));
    expect(denied.at(-1)).toEqual({ ...answer, approve: false, reason: 'No' });
  });

  test('is left out, with every reference to it, if it is undecided or was removed', async () => {
    const { message, resend } = await received([thought('r'), request]);
    const later = (await received([ran])).message;
    const { approval_request_id, ...bare } = ran;
    expect(await resend(message, later)).toEqual([bare]);
    expect(await resend({ ...message, approvalRequests: undefined }, later)).toEqual([bare]);
  });

  test('stays approved in later steps only beside the call that it led to', async () => {
    const { message, resend } = await received([request]);
    const approved = decided(message, { approve: true });
    expect(await resend(approved, (await received([ran])).message)).toEqual([
      request,
      { ...answer, approve: true },
      ran,
    ]);
    const other = { role: 'assistant', content: 'From another model.' };
    expect(await resend(approved, other)).toEqual([other]);
  });

  test('is sent only once when approved, since a failed attempt may have run it', async () => {
    const { ask, server } = await served('openai:m', [responsesReply(request), json({}, 500)], { maxRetries: 2 });
    const messages = [decided((await ask()).message, { approve: true })];
    expect(await rejection(ask({ messages }))).toMatchObject({ status: 500 });
    expect(server.requests).toHaveLength(2);
  });

  test('whose arguments nobody could read is never sent as approved', async () => {
    const { message, resend } = await received([{ ...request, arguments: '{"n":' }]);
    expect((await resend(decided(message, { approve: true }))).at(-1)).toMatchObject({ approve: false });
  });
});
