import { createAgent, ModelError } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { toChatModel } from '../../src/models/to-chat-model';
import { describeWithData, readData } from '../support/data';
import { chatChunk, chatReply, events, json } from '../support/provider-server';
import { rejection } from '../support/script';
import { hello, served, tool } from './fixtures';

async function errorFor(status, error, options = {}) {
  const { ask, server } = await served('compatible:m', Array(3).fill(json({ error }, status)), options);
  return Object.assign(await rejection(ask()), { requests: server.requests.length });
}

describeWithData('recorded refusals of a long request', () => {
  test('are overflows with the sizes that they state, unless they are rate limits', async () => {
    const found = {};
    for (const { provider, status, body, overflow } of JSON.parse(readData('recordings/overflow.json'))) {
      const { refused, retryable, tokens } = await errorFor(status, JSON.parse(body).error);
      expect([provider, refused, retryable]).toEqual([provider, overflow ? 'overflow' : undefined, !overflow]);
      found[provider] = tokens;
    }
    expect(found).toEqual({
      deepseek: { limit: 1048565, sent: 1250025 },
      anthropic: { limit: 200000, sent: 3333404 },
      vertex: { limit: 1048576, sent: 1250074 },
    });
  });
});

describe('a refused request', () => {
  const both = { limit: 8000, sent: 12100 };

  test.each([
    ["This model's maximum context length is 8,000 tokens. However, your messages resulted in 12,100 tokens.", both],
    ["This model's maximum prompt length is 8000 but the request contains 12100 tokens.", both],
    ['request (12100 tokens) exceeds the available context size (8000 tokens), try increasing it', both],
    ['Your request exceeded model token limit: 8000 (requested: 12100)', both],
    ["The input (12100 tokens) is longer than the model's context length (8000 tokens).", both],
    ['Prompt contains 12100 tokens, too large for model with 8000 maximum context length', both],
    ['input length and `max_tokens` exceed context limit: 7000 + 2000 > 8000', { limit: 8000 }],
    ['Range of input length should be [1, 8000]', { limit: 8000 }],
    ['Input is too long for requested model.', undefined],
    ['Request payload size exceeds the limit: 20971520 bytes.', undefined],
    ["Invalid 'messages': array too long. Expected an array with maximum length 2048", undefined],
    ['Please reduce the length of the messages or completion.', undefined],
    ['The number of tokens to keep from the initial prompt is greater than the context length.', undefined],
  ])('is an overflow when told %j', async (message, tokens) => {
    expect(await errorFor(400, { message })).toMatchObject({ refused: 'overflow', retryable: false, tokens });
  });

  test.each([
    [400, 'messages[5]: unknown variant `image_url`, expected `text`'],
    [400, 'Error while downloading https://example.invalid/a.png.', 'invalid_image_url'],
    [400, 'Error while downloading https://example.invalid/a.', 'invalid_value'],
    [400, 'Cannot fetch content from the provided URL.'],
    [400, 'messages[1].content must be a string'],
    [400, 'The PDF specified was not valid.'],
    [400, 'The prompt was filtered.', 'content_filter'],
    [400, 'Content Exists Risk'],
    [400, 'Input data may contain inappropriate content.', 'data_inspection_failed'],
    [403, 'Your chosen model requires moderation and your input was flagged'],
    [404, 'No endpoints found that support image input'],
    [500, 'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj'],
  ])('is about content under %d and %j, and is not tried again', async (...[status, message, code]) => {
    const error = await errorFor(status, { message, code }, { maxRetries: 2 });
    expect(error).toMatchObject({ refused: 'content', retryable: false, requests: 1 });
  });

  test.each([
    [429, 'Request too large. Please reduce the length of the messages.'],
    [413, 'Request too large for model on tokens per minute (TPM): Limit 6000, Requested 12100'],
    [400, 'max_tokens is too large: 100000. This model supports at most 16384 completion tokens.'],
    [400, "Invalid 'tools[0].function.description': string too long."],
    [400, "Invalid schema for function 'upload': 'file' is required."],
    [400, "Unsupported value: 'temperature' does not support 0 with this model."],
    [404, 'The model `gpt-4-vision-preview` does not exist'],
    [500, 'Could not open the model file'],
    [403, 'Your request was blocked.'],
  ])('blames no message under %d and %j', async (status, message) => {
    expect((await errorFor(status, { message })).refused).toBeUndefined();
  });

  test('that passes a rate limit by itself has its sizes, and one that must only wait has none', async () => {
    const alone = 'Request too large for m on tokens per min (TPM): Limit 8000, Requested 12100.';
    expect(await errorFor(429, { message: alone })).toMatchObject({
      retryable: true,
      refused: undefined,
      tokens: both,
    });
    const busy = 'Rate limit reached for m on tokens per min (TPM): Limit 8000, Used 7000, Requested 2000.';
    expect((await errorFor(429, { message: busy })).tokens).toBeUndefined();
  });

  test('is an overflow if the window was full before the first word', async () => {
    const { ask } = await served(
      'compatible:m',
      ['', 'Half'].map((text) => chatReply(text, 'model_context_window_exceeded')),
    );
    expect(await rejection(ask())).toMatchObject({ refused: 'overflow' });
    expect(await ask()).toMatchObject({ finish: 'length', message: { content: 'Half' } });
  });

  test("is not judged by the model's name", async () => {
    const { ask } = await served('compatible:image-vision', [json({ error: 'llama-vision takes no top_k' }, 400)]);
    expect(await rejection(ask())).toMatchObject({ status: 400, refused: undefined });
  });

  test('is recognised inside a stream', async () => {
    const { stream } = await served('compatible:m', [
      events([{ error: { code: 'context_length_exceeded', message: 'No.' } }]),
    ]);
    expect(await rejection(stream())).toMatchObject({ refused: 'overflow', retryable: false });
  });

  test("is recognised in what an application's own model throws, and any other error is left alone", async () => {
    const thrownFor = (error) => rejection(toChatModel(scriptedModel([error])).generate({ messages: hello }));
    const long = Object.assign(new Error('400 prompt is too long: 12100 tokens > 8000 maximum'), { status: 400 });
    const recognised = await thrownFor(long);
    expect(recognised).toBeInstanceOf(ModelError);
    expect(recognised).toMatchObject({ refused: 'overflow', tokens: both, status: 400, cause: long });
    for (const other of [new Error('ENOENT: no such file'), Object.assign(new Error(long.message), { status: 429 })]) {
      expect(await thrownFor(other)).toBe(other);
    }
  });

  test("with Gemini's status for a bad key says to check the key", async () => {
    expect((await errorFor(400, { message: 'Please pass a valid API key' })).message).toContain('Check the key');
  });
});

describe('a list of models', () => {
  const failing = (status, error) => json({ error }, status);

  async function pair(answer) {
    const [first, second] = [await served('groq:a', [answer]), await served('qwen:b', [chatReply('Second.')])];
    const deltas: any[] = [];
    const ask = (request = {}) =>
      toChatModel([first.model, second.model]).generate({
        messages: hello,
        onDelta: (delta) => void deltas.push(delta),
        ...request,
      });
    return { ask, deltas, asked: second.server.requests };
  }

  test.each([
    ['an outage', failing(503, 'Down')],
    ['a rate limit', failing(429, 'Slow down')],
    ['spent credit', failing(429, { code: 'insufficient_quota', message: 'No.' })],
    ["Anthropic's words for it", failing(400, 'Your credit balance is too low.')],
    ['a reply that breaks off', events([chatChunk({ content: 'Fir' })])],
  ])('goes on to the next after %s', async (_, answer) => {
    const { ask, deltas } = await pair(answer);
    expect((await ask()).message.content).toBe('Second.');
    expect(deltas.slice(deltas.findLastIndex(({ type }) => type === 'reset') + 1)).toEqual([
      { type: 'text', text: 'Second.' },
    ]);
  });

  test.each([
    ['a filtered prompt', failing(400, { code: 'content_filter', message: 'No.' })],
    ['a filtered reply', chatReply('', 'content_filter')],
    ['an overflow', failing(400, 'prompt is too long')],
    ['a bad key', failing(401, 'No.')],
  ])('stays with the first after %s', async (_, answer) => {
    const { ask, asked } = await pair(answer);
    const end = await ask().catch((error) => error);
    expect([end.finish ?? end.provider, asked]).toEqual([expect.stringMatching(/refusal|groq/), []]);
  });

  test('does not repeat a request that approves a hosted call', async () => {
    const { ask, asked } = await pair(failing(503, 'Down'));
    const approved = { role: 'assistant', content: '', approvalRequests: [{ id: 'a', decision: { approve: true } }] };
    expect([(await rejection(ask({ messages: [...hello, approved] }))).status, asked]).toEqual([503, []]);
  });

  test("starts with the first each time, takes a client's own errors, and ends with the last error", async () => {
    const down = Object.assign(new Error('Down'), { status: 503 });
    const last = new Error('Last');
    const agent = createAgent({ model: [scriptedModel([down, 'First.', down]), scriptedModel(['Second.', last])] });
    expect([(await agent.invoke('Hi')).output, (await agent.invoke('Hi')).output]).toEqual(['Second.', 'First.']);
    await expect(agent.invoke('Hi')).rejects.toThrow('Last');
  });

  test('keeps to the rules of every member', async () => {
    const models = [(await served('qwen:a')).model, (await served('groq:b', [], { strict: true })).model];
    const model = toChatModel(models);
    expect(model.info).toMatchObject({ provider: 'qwen', model: 'a', maxTools: 128 });
    expect(model.warnings!({ tools: [tool('any', { value: {} })] })).toHaveLength(1);
    expect(() => createAgent({ model: [] })).toThrow(/model must be/);
  });
});
