import { getEventListeners, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import OpenAI6 from 'openai';
import OpenAI7 from 'openai-7';
import { ModelError } from 'toolwright';
import { chatCall, chatChunk, chatReply, events, eventText, json } from '../support/provider-server';
import { rejection } from '../support/script';
import { KEY, served, useInstalledVersion } from './fixtures';

const halfCall = chatChunk({ tool_calls: [{ index: 0, ...chatCall('a', 'f', '{"n":') }] });
const hi = chatChunk({ content: 'Hi' }, 'stop');
const refusal = (status, error = {}, headers = {}) => json({ error: { message: 'No.', ...error } }, status, headers);
const raw = (type, text) => (response) => void response.writeHead(200, { 'content-type': type }).end(text);
const silence = () => {};

/** Under jest, the client cannot recognise Node's own AbortError, which comes from another realm. */
const fetchInThisRealm = (url, init) =>
  fetch(url, init).catch(({ name, message }) => Promise.reject(Object.assign(new Error(message), { name })));

describe.each([
  ['its own', 6, undefined],
  ['its own', 7, undefined],
  ["the user's", 6, OpenAI6],
  ["the user's", 7, OpenAI7],
])('a model with %s client of version %d', (_whose, version, Client: any) => {
  useInstalledVersion(version);
  const serve = (answers, options = {}) =>
    served('deepseek:m', answers, { client: Client && new Client({ apiKey: 'replaced' }), ...options });

  test('waits as Retry-After says, and sends the same request again', async () => {
    const limited = refusal(429, {}, { 'retry-after': '0.7' });
    const { ask, server } = await serve([limited, chatReply('Hi')], { maxRetries: 1 });
    const start = performance.now();
    expect((await ask()).message.content).toBe('Hi');
    expect(performance.now() - start).toBeGreaterThan(650);
    expect(server.requests[1].text).toBe(server.requests[0].text);
    const { VERSION } = require(version === 7 ? 'openai-7/version' : 'openai/version');
    for (const { headers } of server.requests) expect(headers['user-agent']).toContain(`OpenAI/JS ${VERSION}`);
  });

  test('retries a 500 twice by default, and then says what happened', async () => {
    const broken = refusal(500, {}, { 'retry-after-ms': '1' });
    const { ask, server } = await serve([broken, broken, broken], { maxRetries: undefined });
    const failure = await rejection(ask());
    expect(failure).toBeInstanceOf(ModelError);
    expect(failure).toMatchObject({ provider: 'deepseek', status: 500, retryable: true });
    expect(failure.message).toBe('deepseek:m reported an error (status 500): No. Try again later.');
    expect(server.requests).toHaveLength(3);
  });

  test.each<[string, unknown, RegExp, boolean]>([
    ['a socket reset before the reply', (response) => void response.destroy(), /could not be reached.*127/, true],
    ['a socket reset in a stream', events([halfCall], 'reset'), /broke off/, true],
    ['a clean close in mid-call', events([halfCall]), /broke off/, true],
    ['a close in mid-event', raw('text/event-stream', 'data: {"choices":[{"del'), /broke off/, true],
    ['half a JSON body', raw('application/json', '{"choices":[{"mess'), /broke off/, true],
    ['a page under status 200', raw('text/html', '<html>Sign in</html>'), /not a reply.*Sign in.*baseURL/, false],
    ['a page labelled as text', raw('text/plain', '<html>Sign in</html>'), /not a reply.*Sign in/, false],
    ['JSON of another kind', { ok: true }, /not a reply.*"ok"/, false],
    ['an event that is not JSON', events(['oops', hi]), /not a reply.*oops/, false],
    ['an error under status 200', { error: { message: 'Overloaded', code: 503 } }, /503.*Overloaded/, true],
    ['an error as plain text', raw('text/event-stream', 'event: error\ndata: Overloaded\n\n'), /Overloaded/, true],
    ['an error after the finish', events([hi, { error: { message: 'Bad', code: 400 } }]), /400.*Bad/, false],
    ['a wrong key', refusal(401), /401.*DEEPSEEK_API_KEY/, false],
    ['a wrong model', refusal(404), /404.*model's name/, false],
    ['a rate limit', refusal(429), /429.*maxRetries/, true],
    ['a spent quota', refusal(429, { code: 'insufficient_quota' }), /credit/, false],
    ['too long a request', refusal(400, { code: 'context_length_exceeded' }), /too long/, false],
  ])('turns %s into a ModelError', async (_case, answer, message, retryable) => {
    const { ask, stream } = await serve([answer, answer]);
    for (const request of [ask, stream]) {
      const expected = { name: 'ModelError', message: expect.stringMatching(message), retryable };
      expect(await rejection(request())).toMatchObject(expected);
    }
  });

  test.each([
    ['before the reply', silence],
    ['in a stream', events([halfCall], 'stall')],
    ['in a JSON body', (response) => void response.writeHead(200, { 'content-type': 'application/json' }).write('{')],
  ])('gives up on a stall %s', async (_case, answer) => {
    const { stream } = await serve([answer], { idleTimeoutMs: 150, fetch: fetchInThisRealm });
    const expected = { message: expect.stringMatching(/fell silent.*idleTimeoutMs/), retryable: true };
    expect(await rejection(stream())).toMatchObject(expected);
  });

  test('ends at [DONE] though the socket stays open, and then closes it', async () => {
    let closed;
    const answer = (response) => {
      closed = once(response, 'close');
      events([hi, '[DONE]'], 'stall')(response);
    };
    expect((await (await serve([answer])).stream()).message.content).toBe('Hi');
    await closed;
  });

  test.each(['before the reply', 'in a stream', 'while its reader is busy'])(
    'rejects with the reason of an abort %s, and hangs up',
    async (when) => {
      const controller = new AbortController();
      const reason = new Error('Enough.');
      let closed;
      const answer = (response) => {
        closed = once(response, 'close');
        if (when === 'before the reply') controller.abort(reason);
        else events([chatChunk({ content: 'H' })], 'stall')(response);
      };
      const onDelta = () => {
        setImmediate(() => controller.abort(reason));
        return when === 'in a stream' ? undefined : new Promise(silence);
      };
      const { ask } = await serve([answer]);
      await expect(ask({ signal: controller.signal, onDelta })).rejects.toBe(reason);
      await closed;
    },
  );

  test('shows the key neither in an error nor in the model', async () => {
    const echo = { message: `${'x'.repeat(985)} ${KEY}`, code: KEY };
    const masked = { message: 'Incorrect API key: sk-test***cdef.' };
    const { ask, model } = await serve([
      refusal(401, echo),
      { error: echo },
      raw('text/html', KEY),
      refusal(401, masked),
    ]);
    const seen = [model];
    while (seen.length < 5) seen.push(await rejection(ask()));
    expect(inspect(seen, { depth: null, showHidden: true, maxStringLength: null })).not.toMatch(/sk-test|cdef/);
  });
});

describe('a model', () => {
  const serve = (answers, options = {}) => served('compatible:m', answers, options);

  test.each([
    ['Mistral', { object: 'error', message: 'Bad order' }],
    ['Gemini', [{ error: { code: 400, message: 'Bad order' } }]],
    ['Ollama', { error: 'Bad order' }],
    ['OpenRouter', { error: { message: 'Provider returned error', metadata: { raw: 'Bad order' } } }],
  ])('quotes an error in the shape that %s gives it', async (_name, body) => {
    await expect((await serve([json(body, 400)])).ask()).rejects.toThrow(/status 400.*Bad order/);
  });

  test("keeps a provider's words on one line, without terminal codes", async () => {
    const { ask } = await serve([refusal(400, { message: 'one\r\n\u001b[2Jtwo' })]);
    await expect(ask()).rejects.toThrow('one [2Jtwo');
  });

  test('shows no key from the query of baseURL when a page quotes the address', async () => {
    const echo = (response, { url }) => void response.writeHead(404).end(`Cannot POST ${url}`);
    const { server } = await serve([echo]);
    const { ask } = await serve([], { baseURL: `${server.baseURL}?version=2&api-key=hunter2%2Fhunter2` });
    await expect(ask()).rejects.toThrow('Cannot POST /v1/chat/completions?version=2&api-key=[key]. ');
  });

  test.each([{ 'retry-after': '3600' }, { 'retry-after-ms': '3600000' }])(
    'does not wait an hour for %j',
    async (headers) => {
      const { ask, server } = await serve([refusal(429, {}, headers)], { maxRetries: 2 });
      expect(await rejection(ask())).toMatchObject({ status: 429, retryable: true });
      expect(server.requests).toHaveLength(1);
    },
  );

  test('reads the first event behind a byte order mark', async () => {
    const text = `\ufeff${eventText([chatChunk({ content: 'Oh. ' }), hi])}`;
    expect((await (await serve([raw('text/event-stream', text)])).stream()).message.content).toBe('Oh. Hi');
  });

  test('reads past comments, empty events, CRLF and a missing last blank line', async () => {
    const text = `: keep-alive\r\n\r\ndata:\r\n\r\ndata:${JSON.stringify(hi)}`;
    expect((await (await serve([raw('text/event-stream', text)])).stream()).message.content).toBe('Hi');
  });

  test('reads nothing while its reader is busy, and does not count that as idle', async () => {
    const chunks = [chatChunk({ content: 'Oh. ' }), hi, '[DONE]'].map((event) => Buffer.from(eventText([event])));
    const pull = (controller) => (chunks.length > 0 ? controller.enqueue(chunks.shift()) : controller.close());
    const fetch = async () => new Response(new ReadableStream({ pull }, { highWaterMark: 0 }));
    const unread: number[] = [];
    const onDelta = () => sleep(120).then(() => void unread.push(chunks.length));
    const { ask } = await serve([], { fetch, idleTimeoutMs: 40 });
    expect((await ask({ onDelta })).message.content).toBe('Oh. Hi');
    expect(unread).toEqual([2, 1]);
  });

  test("passes on its reader's own error", async () => {
    const error = new TypeError('Mine.');
    const { ask } = await serve([events([hi], 'stall')]);
    await expect(ask({ onDelta: () => Promise.reject(error) })).rejects.toBe(error);
  });

  test('gives its fetch fresh headers each time', async () => {
    const fetch = (url, init) => (init.headers.append('x-user', 'one'), globalThis.fetch(url, init));
    const { ask, server } = await serve([chatReply('Hi'), chatReply('Hi')], { fetch });
    await ask().then(() => ask());
    expect(server.requests.map(({ headers }) => headers['x-user'])).toEqual(['one', 'one']);
  });

  test('sends nothing once aborted', async () => {
    const { ask, server } = await serve([]);
    await expect(ask({ signal: AbortSignal.abort('Gone.') })).rejects.toBe('Gone.');
    expect(server.requests).toEqual([]);
  });

  test('adds no listener per request to a shared signal', async () => {
    const { signal } = new AbortController();
    const { ask } = await serve(Array(20).fill(chatReply('Hi')));
    await Promise.all(Array.from({ length: 20 }, () => ask({ signal })));
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
  });

  test('refuses a reply that never stops growing', async () => {
    const comment = Buffer.from(`:${'x'.repeat(2 ** 20)}\n`);
    const start = (controller) => controller.enqueue(Buffer.from(eventText([halfCall])));
    const fetch = async () => new Response(new ReadableStream({ start, pull: (stream) => stream.enqueue(comment) }));
    await expect((await serve([], { fetch })).stream()).rejects.toThrow('over 256 MiB');
  });
});
