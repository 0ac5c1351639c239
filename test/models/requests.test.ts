import fc from 'fast-check';
import { frozenCopy } from '../../src/json/frozen-copy';
import { chatCall, chatReply, responsesReply } from '../support/provider-server';
import { hello, resultsFor, served, tool } from './fixtures';

const either = { ...chatReply('Hi'), ...responsesReply('Hi') };
const calling = (...calls) => ({
  role: 'assistant',
  content: '',
  toolCalls: calls.map(([id, name = 'f']) => ({ id, name, args: {} })),
});
const round = (message) => [message, ...resultsFor(message)];

async function bodyOf(spec, request, options = {}) {
  const { ask, sent } = await served(spec, [either], options);
  await ask(request);
  return sent();
}

describe('the fields of a request', () => {
  test.each([
    ['openai:m', 'responses', { max_output_tokens: 9, store: false, input: hello }],
    ['openai:m', 'chat', { max_completion_tokens: 9, messages: hello }],
    ['deepseek:m', 'chat', { max_tokens: 9, messages: hello }],
  ])('to %s on %s are its own, with nothing about tools when there are none', async (spec, api, fields) => {
    const params = { top_p: 0.5, tool_choice: 'auto', parallel_tool_calls: false };
    const body = await bodyOf(spec, { tools: [] }, { api, params, temperature: 0, maxTokens: 9 });
    expect(body).toEqual({ model: 'm', temperature: 0, top_p: 0.5, ...fields });
  });

  test('ask for the usage of a stream, except from Mistral', async () => {
    const onDelta = () => {};
    expect(await bodyOf('groq:m', { onDelta })).toMatchObject({
      stream: true,
      stream_options: { include_usage: true },
    });
    expect(await bodyOf('mistral:m', { onDelta })).not.toHaveProperty('stream_options');
  });

  test('describe tools as each API wants, and never leave strict to the Responses default', async () => {
    const tools = [tool('f')];
    const chat = await bodyOf('groq:m', { tools }, { params: { tool_choice: 'required' } });
    expect([chat.tools, chat.tool_choice]).toEqual([[{ type: 'function', function: tools[0] }], 'required']);
    expect((await bodyOf('openai:m', { tools })).tools).toEqual([{ type: 'function', ...tools[0], strict: false }]);
  });
});

describe.each(['chat', 'responses'])('a history on %s', (api) => {
  test('extends the request before it byte for byte', async () => {
    const { ask, server } = await served('openai:m', [either, either], { api });
    await ask({ tools: [tool('f')] });
    await ask({ tools: [tool('f')], messages: [...hello, ...round(calling(['a']))] });
    const [first, second] = server.requests.map(({ text }) => text);
    expect(second.slice(0, first.length - 2)).toBe(first.slice(0, -2));
  });

  test('is written the same from kept text as from scratch, however a long run goes', async () => {
    const bodies: string[] = [];
    const fetch = async (_url, { body }) => (bodies.push(body), Response.json(either));
    const { ask } = await served('mistral:m', [], { api, fetch });
    const image = [{ type: 'image', url: 'data:image/png;base64,AAAA' }];
    const moves: ((history: any[], id: string) => any[])[] = [
      (history, id) => [...history, ...round(calling([id]))],
      (history, id) => [...history, ...round(calling([id])), ...hello],
      (history, id) => [...history, calling([id]), { ...resultsFor(calling([id]))[0], content: image }],
      (history) => [...history, { role: 'assistant', content: '' }, { role: 'system', content: 'Note' }],
      (history, id) => [{ role: 'system', content: id }, ...history.slice(1), ...round(calling([id]))],
      (history, id) => [...history.slice(2), ...round(calling([id]))],
    ];
    const staysEqual = async (chosen) => {
      let messages = frozenCopy(Array.from({ length: 15 }, (_, id) => round(calling([`${id}`]))).flat());
      for (const [step, move] of chosen.entries()) {
        messages = frozenCopy(move(messages, `step${step}`));
        await ask({ messages });
        await ask({ messages: JSON.parse(JSON.stringify(messages)) });
        expect(bodies.pop()).toBe(bodies.pop());
      }
    };
    const runs = fc.array(fc.constantFrom(...moves), { minLength: 6 });
    await fc.assert(fc.asyncProperty(runs, staysEqual), { seed: 2, numRuns: 20 });
  });

  test('shows changes to messages and tools that are not frozen all the way down', async () => {
    const part = { type: 'text', text: 'old' };
    const definition = tool('old');
    const request = {
      messages: [Object.freeze({ role: 'user', content: [part] })],
      tools: Object.freeze([definition]),
    };
    const { ask, server } = await served('openai:m', [either, either], { api });
    await ask(request);
    part.text = definition.name = definition.description = 'new';
    await ask(request);
    expect(server.requests[1].text).not.toContain('old');
  });

  test('holds nothing that is for the application only, and no empty reply', async () => {
    const [call, result] = round(calling(['a']));
    const marked = { ...result, content: '', artifact: 'secret', status: 'error', outcome: 'unknown' };
    const body = await bodyOf('openai:m', { messages: [call, marked, { role: 'assistant', content: '' }] }, { api });
    expect((body.messages ?? body.input).slice(1)).toEqual([
      api === 'chat'
        ? { role: 'tool', tool_call_id: 'a', content: '' }
        : { type: 'function_call_output', call_id: 'a', output: '' },
    ]);
  });
});

describe('a thread that moves between providers', () => {
  const odd = `functions.f:${'0'.repeat(40)}`;
  const idsIn = ({ messages }) => [messages[1].tool_calls[0].id, messages[2].tool_call_id];

  test('keeps an odd id and reasoning for their sender only, even among compatible hosts', async () => {
    const reply = chatReply({ reasoning_content: 'Hm', tool_calls: [chatCall(odd, 'f')] });
    const { ask, sent } = await served('compatible:m', [reply, either]);
    const messages = [...hello, ...round((await ask()).message)];
    await ask({ messages });
    expect([...idsIn(sent()), sent().messages[1].reasoning_content]).toEqual([odd, odd, 'Hm']);

    const elsewhere = await bodyOf('compatible:m', { messages });
    const [id] = idsIn(elsewhere);
    expect(id).toMatch(/^\w{9}$/);
    expect([...idsIn(elsewhere), ...idsIn(await bodyOf('groq:m', { messages }))]).toEqual([id, id, id, id]);
    expect(JSON.stringify(elsewhere)).not.toContain('reasoning');
  });

  test('makes invented names acceptable', async () => {
    const names = ['multi_tool_use.parallel', '', '9lives', 'x'.repeat(70)];
    const { messages } = await bodyOf('groq:m', {
      messages: round(calling(...names.map((name, id) => [`${id}`, name]))),
    });
    const sent = messages[0].tool_calls.map((call) => call.function.name);
    expect(sent).toEqual(['multi_tool_use_parallel', '_', '_9lives', 'x'.repeat(64)]);
  });

  test('gives DeepSeek empty reasoning on every reply of others', async () => {
    const history = [...round(calling(['a'])), { role: 'assistant', content: 'Hi', reasoning: 'Not yours' }];
    const { messages } = await bodyOf('deepseek:m', { messages: history });
    expect(messages.map((message) => message.reasoning_content)).toEqual(['', undefined, '']);
  });

  test("gives Gemini a stand-in signature on others' first calls, and no empty text", async () => {
    const history = round(calling(['a'], ['b'])).map((message) => ({ ...message, content: '' }));
    const { messages } = await bodyOf('gemini:m', { messages: history });
    const signatures = messages[0].tool_calls.map((call) => call.extra_content?.google.thought_signature);
    expect(signatures).toEqual(['skip_thought_signature_validator', undefined]);
    expect(messages[1].content).toBe('(empty)');
  });

  test.each(['mistral:m', 'compatible:mistralai/Devstral-Small'])("follows Mistral's rules for %s", async (spec) => {
    const note = { role: 'system', content: 'Note' };
    const body = await bodyOf(spec, { messages: [note, ...round(calling(['call_1'])), note, ...hello] });
    expect(body.messages.map(({ role }) => role).join()).toBe('system,user,assistant,tool,assistant,user');
    expect(idsIn({ messages: body.messages.slice(1) }).join()).toMatch(/^([A-Za-z0-9]{9}),\1$/);
  });
});

describe('images', () => {
  const url = 'data:image/png;base64,AAAA';
  const content = [
    { type: 'text', text: 'Look' },
    { type: 'image', url },
  ];
  const [call, first, second] = round(calling(['a'], ['b']));
  const messages = [{ role: 'user', content }, call, { ...first, content }, second];

  test('of tools follow all results in one user message on chat', async () => {
    const image = { type: 'image_url', image_url: { url } };
    expect((await bodyOf('groq:m', { messages })).messages.toSpliced(1, 1)).toEqual([
      { role: 'user', content: [content[0], image] },
      { role: 'tool', tool_call_id: 'a', content: 'Look' },
      { role: 'tool', tool_call_id: 'b', content: 'ok' },
      { role: 'user', content: [{ type: 'text', text: 'Images from the result of f (call a):' }, image] },
    ]);
  });

  test('stay in their result on Responses', async () => {
    const { input } = await bodyOf('openai:m', { messages });
    const parts = [
      { type: 'input_text', text: 'Look' },
      { type: 'input_image', image_url: url, detail: 'auto' },
    ];
    expect([input[0].content, input[3].output, input[4].output]).toEqual([parts, parts, 'ok']);
  });

  test('that Ollama would have to fetch become a note', async () => {
    const linked = [{ role: 'user', content: [{ type: 'image', url: 'https://example.com/a.png' }, content[1]] }];
    const parts = (await bodyOf('ollama:m', { messages: linked })).messages[0].content;
    expect(parts).toMatchObject([{ text: expect.stringContaining('cannot be shown') }, { image_url: { url } }]);
  });
});

describe('an output schema', () => {
  const outputSchema = tool('answer', { n: { type: 'number' } }).parameters;
  const format = { name: 'answer', schema: outputSchema, strict: false };
  const tools = [tool('f')];

  test('goes to OpenAI as a format, beside tools', async () => {
    const chat = await bodyOf('openai:m', { outputSchema, tools }, { api: 'chat' });
    expect([chat.response_format, chat.messages]).toEqual([{ type: 'json_schema', json_schema: format }, hello]);
    const { text } = await bodyOf('openai:m', { outputSchema, tools }, { params: { text: { verbosity: 'low' } } });
    expect(text).toEqual({ verbosity: 'low', format: { type: 'json_schema', ...format } });
  });

  test.each([
    ['deepseek:m', { outputSchema }],
    ['ollama:m', { outputSchema, tools }],
    ['azure:m', { outputSchema: { type: 'array', items: outputSchema } }],
  ])('joins the system prompt where %s would not take the format', async (spec, request) => {
    const body = await bodyOf(spec, { ...request, messages: [{ role: 'system', content: 'Be kind.' }, ...hello] });
    expect(body).not.toHaveProperty('response_format');
    expect(body.messages).toEqual([{ role: 'system', content: expect.stringMatching(/^Be kind.\n\n/) }, ...hello]);
    expect(body.messages[0].content).toContain(JSON.stringify(request.outputSchema));
  });

  test('goes to Ollama as a format too when there are no tools', async () => {
    expect((await bodyOf('ollama:m', { outputSchema })).response_format.json_schema).toEqual(format);
  });
});

test('a reply with over 128 calls goes back as several, each followed by its results', async () => {
  const ids = Array.from({ length: 300 }, (_, index) => `c${index}`);
  const { messages } = await bodyOf('compatible:m', {
    messages: [...hello, ...round(calling(...ids.map((id) => [id])))],
  });
  const batches = [ids.slice(0, 128), ids.slice(128, 256), ids.slice(256)];
  expect(messages.slice(1).map((message) => message.tool_call_id ?? message.tool_calls.map(({ id }) => id))).toEqual(
    batches.flatMap((batch) => [batch, ...batch]),
  );
});
