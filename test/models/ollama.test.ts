import { initChatModel } from 'toolwright';
import { chatReply } from '../support/provider-server';
import { hello, tool } from './fixtures';

/** Answers as Ollama 0.24 does. `test/live` has the same checks against the real one. */
function ollama(
  { show = {}, loaded = [{ name: 'm:latest', context_length: 4096 }], counted = 10 }: any = {},
  options = {},
) {
  const requests: any[] = [];
  const answers = { show, generate: { done_reason: 'load' }, ps: { models: loaded } };
  async function fetch(url, init) {
    const { pathname } = new URL(url);
    requests.push({ pathname, ...init, body: init.body && JSON.parse(init.body) });
    const reply = { ...chatReply('Hi'), usage: { prompt_tokens: counted, completion_tokens: 1 } };
    const answer = pathname.endsWith('/completions') ? reply : answers[pathname.split('/').at(-1)!];
    return typeof answer === 'function' ? answer() : Response.json(answer);
  }
  const model = initChatModel('ollama:m', { baseURL: 'http://127.0.0.1:1/llm/v1', fetch, ...options });
  return {
    requests,
    ask: (messages = hello, rest = {}) => model.generate({ messages, ...rest }),
    chats: () => requests.filter(({ pathname }) => pathname.endsWith('/completions')).map(({ body }) => body),
  };
}

const after = (content) => [...hello, { role: 'assistant', content: 'Yes?' }, { role: 'user', content }];
const words = (count) => 'the '.repeat(count);
const parameters = 'stop                           "temperature 9"\ntemperature                    0.6\ntop_p 0.95';

afterEach(() => jest.restoreAllMocks());

test("sends the model's own sampling settings, unless the options have others", async () => {
  const sent = async (options) => {
    const server = ollama({ show: { parameters } }, options);
    await server.ask();
    return server.chats()[0];
  };
  expect(await sent({})).toMatchObject({ temperature: 0.6, top_p: 0.95 });
  expect(await sent({ temperature: 0, params: { top_p: 1 } })).toMatchObject({ temperature: 0, top_p: 1 });
});

test('asks under the same path and key, once for all the requests of a minute', async () => {
  const server = ollama({}, { apiKey: 'secret' });
  await Promise.all([server.ask(), server.ask()]);
  expect(server.requests.map(({ method, pathname }) => `${method} ${pathname}`)).toEqual([
    'POST /llm/api/show',
    'POST /llm/api/generate',
    'GET /llm/api/ps',
    'POST /llm/v1/chat/completions',
    'POST /llm/v1/chat/completions',
  ]);
  for (const { headers } of server.requests) expect(headers.get('authorization')).toBe('Bearer secret');

  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
  await server.ask();
  expect(server.requests).toHaveLength(9);
});

test.each([
  ['prose', words(4000)],
  ['digits, which take a token each', '1234567890'.repeat(420)],
])('refuses a conversation that would lose its start: %s', async (_, text) => {
  const server = ollama();
  await expect(server.ask(after(text))).rejects.toMatchObject({
    name: 'ModelError',
    message: expect.stringMatching(/window of 4096 tokens.*OLLAMA_CONTEXT_LENGTH/),
    refused: 'overflow',
    tokens: { limit: 4096 },
  });
  expect(server.chats()).toEqual([]);
  await server.ask(after(text.slice(0, text.length / 2)));
});

test('keeps room for the reply, but no more than maxTokens', async () => {
  await expect(ollama().ask(after(words(3300)))).rejects.toMatchObject({ refused: 'overflow' });
  await ollama({}, { maxTokens: 50 }).ask(after(words(3300)));
});

test('takes the window of the model by its name, or else the smallest one that is loaded', async () => {
  const other = { name: 'other:latest', context_length: 2048 };
  await ollama({ loaded: [other, { name: 'M:latest', context_length: 32768 }] }).ask(after(words(9000)));
  const shared = ollama({ loaded: [{ name: 'base:latest', context_length: 8192 }, other] });
  await expect(shared.ask(after(words(9000)))).rejects.toMatchObject({ tokens: { limit: 2048 } });
});

test('lets the count decide on a lone message that may fit, and takes back a reply to a cut one', async () => {
  const messages = [{ role: 'user', content: words(4000) }];
  await ollama({ counted: 4010 }).ask(messages);

  const deltas: any[] = [];
  const cut = ollama({ counted: 4096 }).ask(messages, { onDelta: (delta) => void deltas.push(delta) });
  await expect(cut).rejects.toMatchObject({ refused: 'overflow', tokens: { limit: 4096 } });
  expect(deltas.at(-1)).toEqual({ type: 'reset' });
});

test('goes on with many tools once Ollama has counted them', async () => {
  const tools = Array.from({ length: 45 }, (_, index) => tool(`tool_${index}`, { city: { type: 'string' } }));
  const server = ollama({ counted: 2500 });
  await expect(server.ask(after('Go'), { tools })).rejects.toMatchObject({ refused: 'overflow' });
  await server.ask(hello, { tools });
  await server.ask(after('Go'), { tools });
});

test.each([
  ['a hosted model', { show: { remote_host: 'https://ollama.com:443' } }],
  ['a gateway that offers only /v1', { show: () => new Response('Not found', { status: 404 }) }],
  ['a gateway that answers with a page', { show: () => new Response('<html>') }],
])('leaves the size to %s', async (_, facts) => {
  const server = ollama(facts);
  await server.ask(after(words(9000)));
  expect(server.requests).toHaveLength(2);
});

test('asks again after a failure', async () => {
  const statuses = [503, 200];
  const server = ollama({ show: () => Response.json({ parameters }, { status: statuses.shift() }) });
  await server.ask();
  await server.ask();
  expect(server.chats().map(({ temperature }) => temperature)).toEqual([undefined, 0.6]);
});
