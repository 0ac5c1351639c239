import { createAgent, createTool, initChatModel } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { postChat, PREPARATION_MS, startOllama } from './servers';
import { definitionsOf, TOOLKITS } from './tools';

jest.setTimeout(300_000);

const hello = [{ role: 'user' as const, content: 'Hello' }];
const QUESTION = 'Which order was sent to Tromsø?';

let server;
beforeAll(async () => (server = await startOllama()), PREPARATION_MS);
afterAll(() => server?.stop());

/** The prompt that Ollama makes of a request, after it has dropped what does not fit. */
const promptOf = async (body) =>
  (await postChat(server.baseURL, { ...body, stream: false, _debug_render_only: true }))._debug_info.rendered_template;

function watchedModel(options = {}) {
  const bodies: any[] = [];
  const watch = (url, init) => {
    if (url.endsWith('/chat/completions')) bodies.push(JSON.parse(init.body));
    return fetch(url, init);
  };
  const settings = { baseURL: server.baseURL, fetch: watch, maxTokens: 2, params: { seed: 1 }, ...options };
  return { model: initChatModel('ollama:smol', settings), bodies };
}

test("the model's own temperature is sent", async () => {
  const { model, bodies } = watchedModel();
  await model.generate({ messages: hello });
  expect(bodies[0].temperature).toBe(0.25);
});

test('a stream adds up to its reply, and counts its tokens', async () => {
  let text = '';
  const onDelta = (delta) => void (text += delta.text);
  const { message, usage } = await watchedModel({ maxTokens: 8 }).model.generate({ messages: hello, onDelta });
  expect(text).toBe(message.content);
  expect(usage!.outputTokens).toBeGreaterThan(0);
});

test.each([
  [Object.keys(TOOLKITS)[0], ['sql_query', 'pattern: ']],
  [Object.keys(TOOLKITS)[1], ['maxLength: 10000', '[A-Z]', '"enum":["invoice"]', '"title"', 'Has the same form as']],
  [Object.keys(TOOLKITS)[2], ['"enum":["add","drop"]', 'Any JSON value.', 'Has the same form as']],
])('%s are accepted, and reach the prompt with their rules', async (name, phrases) => {
  const { model, bodies } = watchedModel();
  const { usage } = await model.generate({ messages: hello, tools: definitionsOf(name) });
  expect(usage!.outputTokens).toBeGreaterThan(0);
  const prompt = await promptOf(bodies[0]);
  for (const phrase of phrases) expect(prompt).toContain(phrase);
});

test('an output schema with a pattern and a large limit gives a grammar', async () => {
  const properties = { code: { type: 'string', pattern: '^\\d+$' }, note: { type: 'string', maxLength: 5000 } };
  const outputSchema = { type: 'object', properties, required: ['code', 'note'] };
  const { message } = await watchedModel({ maxTokens: 10 }).model.generate({ messages: hello, outputSchema });
  expect(message.content).toMatch(/^\{\s*"code"/);
});

describe.each([
  ['prose', 'The parcel left the depot on time and arrived whole. '.repeat(550)],
  ['numbers', JSON.stringify(Array.from({ length: 600 }, (_, index) => 100_000_000 + index * 7919))],
])('after a result of 6,000 tokens of %s', (_, result) => {
  test('Ollama by itself drops the question', async () => {
    const messages = [
      { role: 'user', content: QUESTION },
      { role: 'tool', tool_call_id: 'a', content: result },
    ];
    expect(await promptOf({ model: 'smol', messages })).not.toContain(QUESTION);
  });

  test('the prompt holds the question, the call and the start of the result', async () => {
    const { model, bodies } = watchedModel();
    // A model this small makes no call by itself, so the first reply is scripted. The second is Ollama's.
    const caller = scriptedModel([{ calls: [{ name: 'list_orders' }] }]);
    const agent = createAgent({
      model,
      toolkits: [createTool({ name: 'list_orders', description: 'List the orders.', run: () => result })],
      middleware: [
        { wrapModelCall: (request, next) => next(caller.requests.length ? request : { ...request, model: caller }) },
      ],
    });
    const { usage } = await agent.invoke(QUESTION);

    expect(bodies).toHaveLength(1);
    const prompt = await promptOf(bodies[0]);
    for (const phrase of [QUESTION, '{"name": "list_orders", "arguments"', result.slice(0, 1000)])
      expect(prompt).toContain(phrase);
    expect(usage.inputTokens).toBeLessThan(4096);
  });
});

test('another window is learnt, even from a server that keeps no model loaded', async () => {
  const other = await startOllama({ OLLAMA_CONTEXT_LENGTH: '2048', OLLAMA_KEEP_ALIVE: '0' });
  const messages = [...hello, { role: 'user' as const, content: 'word '.repeat(2500) }];
  const asking = watchedModel({ baseURL: other.baseURL }).model.generate({ messages }).finally(other.stop);
  await expect(asking).rejects.toMatchObject({ refused: 'overflow', tokens: { limit: 2048 } });
});
