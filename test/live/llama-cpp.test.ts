import { createAgent, createTool, initChatModel, InMemoryThreads } from 'toolwright';
import { postChat, PREPARATION_MS, startLlamaServer } from './servers';
import { definitionsOf, TOOLKITS } from './tools';

jest.setTimeout(300_000);

const hello = [{ role: 'user' as const, content: 'Hello' }];
/** This build answers without a grammar that it cannot parse, and says so only in its log. Later ones answer 400. */
const BAD_GRAMMAR = /(error parsing|failed to parse) grammar/;
const PIXEL =
  'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describe.each(['json', 'xml'] as const)('llama-server with a template of the %s style', (style) => {
  let server;
  beforeAll(async () => (server = await startLlamaServer(style)), PREPARATION_MS);
  afterAll(() => server?.stop());
  const modelWith = (options) =>
    initChatModel('compatible:smol', { baseURL: server.baseURL, temperature: 0, ...options });

  test.each(Object.keys(TOOLKITS))('makes a grammar of %s', async (name) => {
    const from = server.log().length;
    const { usage } = await modelWith({ maxTokens: 2 }).generate({ messages: hello, tools: definitionsOf(name) });
    expect(usage!.outputTokens).toBeGreaterThan(0);
    expect(server.log().slice(from)).not.toMatch(BAD_GRAMMAR);
  });

  test('fails on the same kinds of schema when they are sent as declared', async () => {
    const send = (value) => {
      const parameters = { type: 'object', properties: { inner: { type: 'object', properties: { value } } } };
      const tools = [{ type: 'function', function: { name: 'f', description: 'Do it.', parameters } }];
      return postChat(server.baseURL, { messages: hello, tools, max_tokens: 1 });
    };
    expect(await send({ type: 'string', pattern: '\\S' })).toMatchObject({ status: 400 });
    const from = server.log().length;
    await send({ type: 'string', maxLength: 5000 });
    expect(server.log().slice(from)).toMatch(BAD_GRAMMAR);
  });

  test.each(['invoke', 'stream'])('%s runs a forced call with arguments that fit', async (way) => {
    const run = jest.fn(() => 'Sunny');
    const schema = { type: 'object', properties: { city: { enum: ['Oslo', 'Rome'] } }, required: ['city'] };
    const toolkits = [
      createTool({ name: 'weather', description: 'Tell the weather.', schema, run, returnDirect: true }),
    ];
    const model = modelWith({ maxTokens: 40, params: { parallel_tool_calls: false } });
    const agent = createAgent({ model, toolkits, maxSteps: 1 });
    // The grammar allows any text before a call, so a model that knows no tools is shown how one begins.
    const examples = ['Rome', 'Oslo', 'Rome'].flatMap((city, index): any[] => [
      { role: 'user', content: `Weather in ${city}?` },
      { role: 'assistant', content: '', toolCalls: [{ id: `c${index}`, name: 'weather', args: { city } }] },
      { role: 'tool', toolCallId: `c${index}`, name: 'weather', content: 'Rain', status: 'success' },
      { role: 'assistant', content: 'It is wet.' },
    ]);
    // The grammar alone keeps Paris out of JSON. In the XML style, it lets a text be anything.
    const question = `Weather in ${style === 'json' ? 'Paris' : 'Oslo'}?`;
    const input = { messages: [...examples, { role: 'user', content: question }] };
    const options = { toolChoice: 'required' as const };
    let result;
    if (way === 'invoke') result = await agent.invoke(input, options);
    else for await (const event of agent.stream(input, options)) result = (event as any).result;

    expect(run.mock.calls).toEqual([[{ city: expect.stringMatching(/^(Oslo|Rome)$/) }, expect.anything()]]);
    expect(result.output).toBe('Sunny');
    expect(result.usage.inputTokens).toBeGreaterThan(0);
  });

  if (style === 'xml') return;

  test('refuses an image for good, and the thread goes on without it', async () => {
    const model = modelWith({ maxTokens: 4, maxRetries: 0 });
    const messages: any = [
      {
        role: 'user',
        content: [
          { type: 'text', text: 'What is this?' },
          { type: 'image', url: PIXEL },
        ],
      },
    ];
    await expect(model.generate({ messages })).rejects.toMatchObject({
      status: 500,
      refused: 'content',
      retryable: false,
    });

    const agent = createAgent({ model, threads: new InMemoryThreads() });
    expect((await agent.invoke({ messages }, { threadId: 't' })).usage.outputTokens).toBeGreaterThan(0);
  });

  test('states its window when a request is too long', async () => {
    const messages = [{ role: 'user' as const, content: 'word '.repeat(2000) }];
    await expect(modelWith({}).generate({ messages })).rejects.toMatchObject({
      refused: 'overflow',
      tokens: { limit: 1024 },
    });
  });
});
