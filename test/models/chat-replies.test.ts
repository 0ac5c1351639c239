import { chatCall, chatChunk, chatReply, events } from '../support/provider-server';
import { rejection } from '../support/script';
import { hello, resultsFor, served, tool } from './fixtures';

const piece = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });
const pieces = (list) => list.map((one) => chatChunk({ tool_calls: [one] }));
const finished = (list, reason = 'tool_calls') => events([...pieces(list), chatChunk({}, reason), '[DONE]']);
const replyTo = async (answer, request = {}) => (await served('compatible:m', [answer])).stream(request);
const _ = undefined;

describe('calls in a stream', () => {
  const two = [
    ['f', { n: 1 }],
    ['f', { n: 2 }],
  ];

  test.each<[string, object[], unknown[]]>([
    [
      'the index is always 0',
      [piece(0, 'a', 'f', '{"n":'), piece(0, _, _, '1}'), piece(0, 'b', 'f', '{"n":'), piece(0, _, _, '2}')],
      two,
    ],
    [
      'their pieces interleave',
      [piece(0, 'a', 'f', '{"n":'), piece(1, 'b', 'f', '{"n":'), piece(0, _, _, '1}'), piece(1, _, _, '2}')],
      two,
    ],
    [
      'they interleave under one index',
      [piece(0, 'a', 'f', '{"n":'), piece(0, 'b', 'f', '{"n":'), piece(0, 'a', _, '1}'), piece(0, 'b', _, '2}')],
      two,
    ],
    ['arguments are objects', [piece(0, 'a', 'f', { n: 1 }), piece(1, 'b', 'f', { n: 2 })], two],
    ['two have one id', [piece(0, 'x', 'f', '{"n":1}'), piece(1, 'x', 'f', '{"n":2}')], two],
    ['two have one id and one index', [piece(0, 'x', 'f', '{"n":1}'), piece(0, 'x', 'f', '{"n":2}')], two],
    [
      'two have no id and no index',
      [piece(_, '', 'f', '{"n":1}'), piece(_, '', 'f', ''), piece(_, _, _, '{"n":2}')],
      two,
    ],
    [
      'only their names tell them apart',
      [piece(0, _, 'f', ''), piece(0, _, 'g', '{}')],
      [
        ['f', {}],
        ['g', {}],
      ],
    ],
    ['one is sent again whole', [piece(0, 'a', 'f', '{"n":1}'), piece(0, 'a', 'f', '{"n":1}')], [two[0]]],
    ['one starts with a placeholder', [piece(0, 'a', 'f', '{}'), piece(0, 'a', 'f', '{"n":1}')], [two[0]]],
    ['each piece has a new id', [piece(0, 'a', 'f', '{"n"'), piece(0, 'b', _, ':1}')], [two[0]]],
    [
      'a repeated name comes with braces inside a string',
      [piece(0, 'a', 'f', '{"s":"}'), piece(0, 'a', 'f', '{"}')],
      [['f', { s: '}{' }]],
    ],
  ])('are told apart when %s', async (_name, list, expected) => {
    const calls = (await replyTo(finished(list))).message.toolCalls!;
    expect(calls.map(({ name, args, problem }) => [name, problem ?? args])).toEqual(expected);
    expect(new Set(calls.map(({ id }) => id).filter(Boolean)).size).toBe(calls.length);
  });

  test('are not guessed from two objects with no second name', async () => {
    const { message } = await replyTo(finished([piece(0, 'a', 'f', '{"n":1}'), piece(0, _, _, '{"m":2}')]));
    expect(message.toolCalls).toMatchObject([{ args: {}, problem: expect.stringContaining('valid JSON') }]);
  });

  test('keep a signature that comes in a piece of its own', async () => {
    const extra_content = { google: { thought_signature: 'sig' } };
    const { message } = await replyTo(finished([piece(_, 'a', 'f', '{}'), { extra_content }]));
    expect(message.toolCalls).toMatchObject([{ id: 'a', provider: { data: { extra_content } } }]);
  });
});

describe('the end of a reply', () => {
  const call = piece(0, 'a', 'f', '{"n":1}');

  test.each(['length', 'model_length', 'MAX_TOKENS'])('%s spoils even a call that looks whole', async (reason) => {
    const reply = await replyTo(events([...pieces([call]), chatChunk({}, reason), chatChunk({}, 'stop'), '[DONE]']));
    expect(reply).toMatchObject({ finish: 'length', message: { toolCalls: [{ problem: expect.any(String) }] } });
  });

  test('a content filter is a refusal, and leaves no call to run', async () => {
    const { finish, message } = await replyTo(finished([call], 'content_filter'));
    expect([finish, message]).toEqual(['refusal', { role: 'assistant', content: '' }]);
  });

  test.each(['insufficient_system_resource', 'aborted', 'error'])('%s is an error worth a retry', async (code) => {
    expect(await rejection(replyTo(finished([call], code)))).toMatchObject({
      name: 'ModelError',
      code,
      retryable: true,
    });
  });

  test('an early stop that only x_groq explains is an error', async () => {
    const answer = events([{ ...chatChunk({ content: 'Hi' }, 'stop'), x_groq: { error: 'over_capacity' } }, '[DONE]']);
    await expect(replyTo(answer)).rejects.toThrow('over_capacity');
  });

  test.each([
    ['a whole call but no [DONE]', pieces([call])],
    ['text but no [DONE]', [chatChunk({ content: 'The answer is' })]],
    ['half a call', [...pieces([piece(0, 'a', 'f', '{"n":')]), '[DONE]']],
    ['no arguments for a tool that has some', [...pieces([piece(0, 'a', 'f', '')]), '[DONE]']],
    ['nothing at all', ['[DONE]']],
  ])('no finish reason and %s is a cut', async (_name, list) => {
    const failure = await rejection(replyTo(events(list), { tools: [tool('f', { n: { type: 'number' } }, [])] }));
    expect(failure).toMatchObject({ message: expect.stringContaining('broke off'), retryable: true });
  });

  test('a finish reason is enough without [DONE]', async () => {
    expect((await replyTo(events([chatChunk({ content: 'Hi' }, 'stop')]))).message.content).toBe('Hi');
  });
});

describe('a buffered reply', () => {
  test('with nothing special is a plain message', async () => {
    const { ask } = await served('deepseek:m', [chatReply('Hi'), chatReply([chatCall('a', 'f', { n: 1 })])]);
    expect((await ask()).message).toStrictEqual({ role: 'assistant', content: 'Hi' });
    const toolCalls = [{ id: 'a', name: 'f', args: { n: 1 } }];
    expect((await ask()).message).toStrictEqual({ role: 'assistant', content: '', toolCalls });
  });

  test('gets new ids where they are missing, repeated or used in an earlier step', async () => {
    const calls = ['', 'x', 'x', 'old'].map((id) => chatCall(id, 'f', ''));
    const earlier = { role: 'assistant', content: '', toolCalls: [{ id: 'old', name: 'f', args: {} }] };
    const { ask } = await served('compatible:m', [chatReply(calls)]);
    const { message } = await ask({ messages: [...hello, earlier, ...resultsFor(earlier)] });
    const made = expect.stringMatching(/^\w{9}$/);
    expect(message.toolCalls).toEqual([made, 'x', made, made].map((id) => ({ id, name: 'f', args: {} })));
  });

  test('with broken arguments goes back as valid JSON', async () => {
    const { ask, sent } = await served('ollama:m', [chatReply([chatCall('a', 'f', '{"a":')]), chatReply('Oh.')]);
    const { message } = await ask();
    expect(message.toolCalls![0].problem).toContain('{"a":');
    await ask({ messages: [...hello, message, ...resultsFor(message)] });
    expect(sent().messages[1].tool_calls[0].function.arguments).toBe('{}');
  });

  test('to a request for a stream is still handed on', async () => {
    const { deltas } = await replyTo(chatReply({ content: 'Hi', reasoning: 'Hm' }));
    expect(deltas).toEqual([
      { type: 'reasoning', text: 'Hm' },
      { type: 'text', text: 'Hi' },
    ]);
  });

  test("carries its citations and DeepSeek's count of cached tokens", async () => {
    const annotations = [{ type: 'url_citation', url_citation: { url: 'https://example.com', start_index: 0 } }];
    const usage = { prompt_tokens: 9, completion_tokens: 1, prompt_cache_hit_tokens: 8 };
    expect(await replyTo({ ...chatReply({ content: 'Hi', annotations }), usage })).toMatchObject({
      message: { citations: [{ type: 'url_citation', url: 'https://example.com', startIndex: 0 }] },
      usage: { cachedTokens: 8, totalTokens: 10 },
    });
  });
});
