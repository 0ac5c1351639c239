import { createAgent, ModelError } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { toToolCall } from '../../src/messages/tool-call';
import { settleReply } from '../../src/models/settle-reply';
import { toChatModel } from '../../src/models/to-chat-model';
import { chatCall, chatChunk, chatReply, events, responsesReply } from '../support/provider-server';
import { calls, rejection, tool as runnable } from '../support/script';
import { hello, served, tool } from './fixtures';

const tools = [tool('get_stock')];
const replyWith = (toolCalls, finish = 'stop'): any => ({
  message: { role: 'assistant', content: '', toolCalls },
  finish,
});
const settled = (reply, request = {}) => settleReply(reply, { messages: hello, tools, ...request });

describe('settleReply', () => {
  const call = { id: 'a', name: 'get_stock', args: { item: 'bolt' } };

  test.each(['stop', 'length', 'refusal'])('leaves its argument alone, and a settled reply too, at %s', (finish) => {
    const given = replyWith([{ name: 'functions.get_stock', args: '{"a":1}' }, call, call], finish);
    const before = structuredClone(given);
    const once = settled(given);
    expect(given).toEqual(before);
    expect(settled(once)).toBe(once);
  });

  test('takes the ids in use from takenIds, without reading the history', () => {
    const messages = new Proxy([], { get: () => fail('The history was read.') });
    expect(settled(replyWith([call]), { messages, takenIds: new Set() }).message.toolCalls).toEqual([call]);
    const [renamed] = settled(replyWith([call]), { messages, takenIds: new Set('a') }).message.toolCalls!;
    expect(renamed.id).toMatch(/^\w{9}$/);
  });

  test('drops the calls of a refusal, and stops those of a cut reply, a flood and a request that allows none', () => {
    expect(settled(replyWith([call], 'refusal'))).toEqual({ ...replyWith(undefined), finish: 'refusal' });
    const stopped = (problem) => [{ ...call, args: {}, problem: expect.stringContaining(problem) }];
    expect(settled(replyWith([call], 'length')).message.toolCalls).toEqual(stopped('cut off'));
    expect(settled(replyWith(Array(1001).fill(call))).message.toolCalls).toEqual(stopped('at most 1000'));
    expect(settled(replyWith([call]), { toolChoice: 'none' }).message.toolCalls).toEqual(stopped('No tool'));
  });

  test.each([
    ['get_stock<|channel|>commentary', 'get_stock'],
    ['functions.get_stock:0', 'get_stock'],
    ['default_api:get_stock', 'get_stock'],
    [' "get_stock"\n', 'get_stock'],
    ['get_stock()', 'get_stock'],
    ['get_stock</arg_value>', 'get_stock'],
    ['forget_stock', 'forget_stock'],
    ['warehouse.get_stock', 'warehouse.get_stock'],
    ['get_stock value', 'get_stock value'],
  ])('reads the name %j as %j', (name, meant) => {
    expect(settled(replyWith([{ ...call, name }])).message.toolCalls![0].name).toBe(meant);
  });

  test('says what generate must give', () => expect(() => settled('Hi')).toThrow(/must resolve to/));
});

describe('spoilt arguments', () => {
  const read = (args) => toToolCall({ name: 'save', args });

  test.each([
    ['{"a":"x"}{"a": "x"}', { a: 'x' }],
    ['{}{"a":"x"}', { a: 'x' }],
    ['{"a":"x"}\n{}', { a: 'x' }],
    ['{}""', {}],
    ['{"a":"one\n\ttwo \\"\\\\"}', { a: 'one\n\ttwo "\\' }],
    ['```json\n{"a":"```"}\n```', { a: '```' }],
    ['{"a":[1,2,],"b":",}",\n}', { a: [1, 2], b: ',}' }],
    ['{"a":true}\n</tool_call>', { a: true }],
    [JSON.stringify('{"a":null,}'), { a: null }],
  ])('%j is read with nothing lost', (text, args) => expect(read(text)).toEqual({ id: '', name: 'save', args }));

  test.each([
    '{"a":"pay 10',
    '{"a":1,',
    '{"a":1}{"a":2}',
    '{"a":1}{"a":',
    '{"a":1},"b":2}',
    '{"a":1 000,}',
    '{"a":[1,,]}',
    '{,}',
    '{"a":"C:\\dir",}',
    '```json\n{"a":1}',
    'Sure: {"a":1}',
    '{"id":12345678901234567891,}',
  ])('%j is in doubt, and does not run', (text) =>
    expect(read(text)).toMatchObject({ args: {}, problem: expect.any(String) }),
  );
});

describe('a reply that is neither an answer nor a call', () => {
  const JSON_CALL = '{"name": "get_stock", "arguments": {"item": "bolt"}}';
  const usage = { inputTokens: 10, outputTokens: 1 };

  async function asked(texts, request = {}) {
    const script = scriptedModel(texts.map((text) => ({ text, usage })));
    const deltas: any[] = [];
    const work = toChatModel(script).generate({
      messages: hello,
      tools,
      onDelta: (delta) => void deltas.push(delta),
      ...request,
    });
    return { end: await work.catch((error) => error), requests: script.requests, deltas };
  }

  test.each([
    ['', 'empty_reply'],
    ['\n\n', 'empty_reply'],
    ['<think>So I should say it.</think>', 'empty_reply'],
    [`<tool_call>\n${JSON_CALL}\n</tool_call>`, 'call_as_text'],
    ['<tool_call>{"arguments": {"item": "bolt"}, "name": "get_stock"}</tool_call>', 'call_as_text'],
    ['[{"name": "get_stock", "parameters": {}}]', 'call_as_text'],
    ['I will look.\n<tool_call>\n<function=get_stock>\n</function>\n</tool_call>', 'call_as_text'],
    ['<tool_call>get_stock<arg_key>item</arg_key></tool_call>', 'call_as_text'],
    ['<｜DSML｜invoke name="get_stock">', 'call_as_text'],
    ['<｜tool▁call▁begin｜>function<｜tool▁sep｜>get_stock\n```json\n{}\n```', 'call_as_text'],
    ['<|tool_call_begin|>functions.get_stock:0<|tool_call_argument_begin|>{}', 'call_as_text'],
    ['<|tool_call>call:get_stock{}<tool_call|>', 'call_as_text'],
    ['<|channel|>commentary to=functions.get_stock <|message|>{}', 'call_as_text'],
    ['[TOOL_CALLS]get_stock[ARGS]{}', 'call_as_text'],
    ['[get_stock(item="bolt")]', 'call_as_text'],
  ])('%j is asked for once more, and is then an error', async (text, code) => {
    const once = await asked([text, 'Hi.']);
    expect(once.end).toMatchObject({ message: { content: 'Hi.' }, usage: { inputTokens: 20, totalTokens: 22 } });
    const left = once.deltas.slice(once.deltas.findLastIndex(({ type }) => type === 'reset') + 1);
    expect(left).toEqual([{ type: 'text', text: 'Hi.' }]);
    expect(once.requests[1].messages).toEqual([
      { role: 'user', content: expect.stringMatching(/^Hello\n\n\(Your last/) },
    ]);

    const { end } = await asked([text, text]);
    expect(end).toBeInstanceOf(ModelError);
    expect(end).toMatchObject({
      code,
      message: expect.stringMatching(code === 'empty_reply' ? /empty/ : /tool parser/),
    });
  });

  test.each([
    ['Calls stand in a `<tool_call>` tag. I would use get_stock.', {}],
    [`Like this:\n\`\`\`json\n${JSON_CALL}\n\`\`\``, {}],
    ['{"name": "Ann", "parameters": {"height": 170}}', {}],
    ['[{"name": "get_stock", "description": "Counts."}]', {}],
    [JSON_CALL, { outputSchema: { type: 'object' } }],
    [JSON_CALL, { tools: [] }],
  ])('%j is an answer, given %j', async (text, request) => {
    expect((await asked([text], request)).end.message.content).toBe(text);
  });

  test('is not asked for again once a hosted call may have run', async () => {
    const approved = { role: 'assistant', content: '', approvalRequests: [{ id: 'a', decision: { approve: true } }] };
    const { end, requests } = await asked(['', 'Hi.'], { messages: [...hello, approved] });
    expect([end.code, requests.length]).toEqual(['empty_reply', 1]);
  });

  test('leaves no trace in the conversation, and no tool runs twice', async () => {
    const run = jest.fn(() => '120');
    const model = scriptedModel([calls('get_stock'), '', 'We have 120.']);
    const { messages } = await createAgent({ model, toolkits: [runnable('get_stock', run)] }).invoke('How many?');
    expect(messages.map(({ content }) => content)).toEqual(['How many?', '', '120', 'We have 120.']);
    expect(run).toHaveBeenCalledTimes(1);
  });
});

describe('streamed arguments', () => {
  const piece = (index, fields, text) =>
    chatChunk({ tool_calls: [{ index, id: fields.id, function: { name: fields.name, arguments: text } }] });
  const byCall = ({ message, deltas }) =>
    message.toolCalls.map(({ id, name }) =>
      deltas.flatMap((delta) => (delta.id === id && delta.name === name ? delta.text : [])),
    );

  test('come under the id and name that the call ends up with', async () => {
    const { stream } = await served('compatible:m', [
      events([
        piece(0, { id: 'taken', name: 'functions.get_stock' }, '{"a"'),
        piece(1, { id: 'taken', name: 'get_stock' }, '{}'),
        piece(0, {}, ':1}'),
        piece(1, {}, '{"a":2}'),
        piece(2, { name: 'get_stock' }, '{"a":3}'),
        chatChunk({}, 'tool_calls'),
      ]),
    ]);
    expect(byCall(await stream({ takenIds: new Set(['taken']) }))).toEqual([['{"a"', ':1}'], ['{"a":2}'], ['{"a":3}']]);
  });

  test('come from the Responses API, in one piece where it sends none', async () => {
    const item = (call_id) => ({ type: 'function_call', call_id, name: 'get_stock', arguments: '{"a":1}' });
    const { stream } = await served('openai:m', [
      events([
        { type: 'response.output_item.added', output_index: 0, item: item('a') },
        ...['{"a"', ':1}'].map((delta) => ({ type: 'response.function_call_arguments.delta', output_index: 0, delta })),
        ...['a', 'b'].map((id, output_index) => ({ type: 'response.output_item.done', output_index, item: item(id) })),
        { type: 'response.completed', response: responsesReply() },
      ]),
    ]);
    expect(byCall(await stream())).toEqual([['{"a"', ':1}'], ['{"a":1}']]);
  });
});

test.each([
  [
    { prompt_tokens: 35, completion_tokens: 12, total_tokens: 109 },
    { outputTokens: 74, reasoningTokens: 62, totalTokens: 109 },
  ],
  [
    { prompt_tokens: 100, num_cached_tokens: 80 },
    { cachedTokens: 80, outputTokens: 0 },
  ],
  [{ prompt_tokens: 100, prompt_tokens_details: { cache_write_tokens: 90 } }, { cacheWriteTokens: 90 }],
])('the usage %j holds what is paid for', async (usage, counted) => {
  const { ask } = await served('compatible:m', [{ ...chatReply([chatCall('a', 'f')]), usage }]);
  expect((await ask()).usage).toMatchObject(counted);
});

test('toChatModel wraps a model once, and passes on its other members', async () => {
  const own = { info: { provider: 'own', model: 'm' }, check: jest.fn(), generate: () => Promise.reject(own) };
  const model = toChatModel(own);
  expect([toChatModel(model) === model, toChatModel(own) === model, model.info]).toEqual([true, true, own.info]);
  model.check!({ tools });
  expect(own.check).toHaveBeenCalledWith({ tools });
  expect(await rejection(model.generate({ messages: hello }))).toBe(own);
});
