import OpenAI7 from 'openai-7';
import { initChatModel, ModelError } from 'toolwright';
import { describeWithData } from '../support/data';
import { rejection } from '../support/script';
import { hello, KEY, resultsFor, served, tool } from './fixtures';
import { bytesOf, doneReply, expectValidRequest, payloadsOf, recordings, replaying, specOf, typeOf } from './recorded';

const joined = (deltas, type) => deltas.flatMap((delta) => (delta.type === type ? delta.text : [])).join('');

async function expectRecorded(recording, model) {
  const { toolCalls, text, refusal, reasoning, truncated, error, annotationTypes = [] } = recording.expect;
  const deltas: any[] = [];
  const onDelta = recording.stream ? (delta) => void deltas.push(delta) : undefined;
  const work = model.generate({ messages: hello, onDelta });
  if (error) {
    const failure = await rejection(work);
    expect(failure).toBeInstanceOf(ModelError);
    expect(failure.message).toContain(error);
    expect(joined(deltas, 'text')).toBe(text);
    return;
  }
  const { message, finish } = await work;
  const [, thought, answer = text] = /^<think>([^]*)<\/think>\s*([^]*)/.exec(text) ?? [];
  expect(message.content).toBe(refusal ?? answer);
  if (thought) expect(message.reasoning).toBe(thought.trim());
  if (reasoning) expect(message.reasoning).toBe(reasoning);
  expect(finish).toBe(refusal ? 'refusal' : truncated ? 'length' : toolCalls.length ? 'tool_calls' : 'stop');
  expect((message.toolCalls ?? []).map(({ provider, ...call }) => call)).toEqual(
    toolCalls.map(({ id, name, args }) => ({
      id: id || expect.stringMatching(/^\w{9}$/),
      name,
      ...(truncated ? { args: {}, problem: expect.stringContaining('cut off') } : { args }),
    })),
  );
  expect((message.citations ?? []).map(({ type }) => type)).toEqual(annotationTypes);
  if (!recording.stream) return;
  expect(joined(deltas, 'text')).toBe(message.content);
  expect(joined(deltas, 'reasoning')).toBe(message.reasoning ?? '');
}

describeWithData('recorded replies', () => {
  const all = recordings().map((recording) => [recording.file, recording]);
  const named = (name) => recordings().find(({ file }) => file.startsWith(name));

  /** The reply to a recording as a thread would store it, and the request that follows. */
  async function followUp(recording) {
    const { ask, stream, sent } = await replaying(recording);
    const reply = await (recording.stream ? stream() : ask());
    const message = JSON.parse(JSON.stringify(reply.message));
    const messages = [...hello, message, ...resultsFor(message), ...hello];
    await ask({ messages, tools: [tool('any')] });
    return { ...reply, messages, body: sent() };
  }

  test('there are fifty', () => expect(all).toHaveLength(50));

  describe.each(all)('%s', (_file, recording) => {
    test('is read as recorded, through both versions of the client', async () => {
      await expectRecorded(recording, (await replaying(recording)).model);
      const { server } = await replaying(recording);
      const client = new OpenAI7({ baseURL: server.baseURL, apiKey: KEY });
      await expectRecorded(recording, initChatModel(specOf(recording), { client, api: recording.api }));
    });

    // A socket may join small writes again, so the finest split is handed to the client directly.
    test('is read the same when every line end and character is split', async () => {
      const bytes = bytesOf(recording);
      let at = 0;
      const pull = (controller) => {
        const start = at++;
        while (at < bytes.length && at - start < 97 && bytes[at] < 0x80 && bytes[at] !== 10) at++;
        return start < bytes.length ? controller.enqueue(bytes.subarray(start, at)) : controller.close();
      };
      const fetch = async (url) =>
        url.includes('/api/show')
          ? new Response(null, { status: 404 })
          : new Response(new ReadableStream({ pull }), { headers: typeOf(recording) });
      await expectRecorded(recording, (await served(specOf(recording), [], { api: recording.api, fetch })).model);
    });

    if (recording.expect.error) return;

    test('is followed by a valid request, to its sender and to any other provider', async () => {
      const { messages, body } = await followUp(recording);
      // Mistral's thinking parts are its own addition to the protocol.
      if (!recording.file.includes('mistral-array-content')) expectValidRequest(body);
      else
        expect(body.messages[1].content[0]).toEqual({
          type: 'thinking',
          thinking: [{ type: 'text', text: messages[1].reasoning }],
        });
      for (const api of ['chat', 'responses']) {
        const other = await served('compatible:other', [doneReply(api)], { api });
        await other.ask({ messages });
        expectValidRequest(other.sent());
        expect(other.server.requests[0].text).not.toMatch(/"(reasoning\w*|extra_content|phase|rs_\w+)"/);
      }
    });
  });

  test.each([
    ['chat/deepseek-reasoning-parallel', 'reasoning_content'],
    ['chat/deepseek-reasoning-stream', 'reasoning_content'],
    ['chat/ollama-parallel', 'reasoning'],
  ])('%s gets its reasoning back as %s', async (name, field) => {
    const { body, message } = await followUp(named(name));
    expect(Object.keys(body.messages[1]).filter((key) => key.startsWith('reasoning'))).toEqual([field]);
    expect(body.messages[1][field]).toBe(named(name).expect.reasoning);
    expect(message.provider!.data).toEqual({ reasoningField: field, model: named(name).model });
  });

  test('Gemini gets its signatures back where they were', async () => {
    const { body } = await followUp(named('chat/gemini-no-index'));
    const signatures = body.messages[1].tool_calls.map((call) => call.extra_content);
    expect(signatures).toEqual([{ google: { thought_signature: 'sig-1' } }, undefined]);

    const onMessage = named('chat/gemini-empty-id');
    const { extra_content } = payloadsOf(onMessage)[0].choices[0].message;
    expect((await followUp(onMessage)).body.messages[1].extra_content).toEqual(extra_content);
  });

  test('OpenRouter gets signed reasoning back in one piece, which is stored once', async () => {
    const recording = named('chat/openrouter-claude');
    const { body, message } = await followUp(recording);
    const text = recording.expect.reasoning;
    expect(body.messages[1].reasoning_details).toEqual([
      { type: 'reasoning.text', format: 'anthropic-claude-v1', index: 0, text, signature: 'signature_REDACTED_1' },
    ]);
    expect(JSON.stringify(message.provider)).not.toContain(text.slice(0, 15));
  });

  test('OpenRouter gets encrypted reasoning back unchanged', async () => {
    const recording = named('chat/openrouter-gemini');
    const blocks = payloadsOf(recording).flatMap((chunk) => chunk.choices[0]?.delta.reasoning_details ?? []);
    expect((await followUp(recording)).body.messages[1].reasoning_details).toEqual(blocks);
  });

  test('OpenAI gets finished reasoning and the phase back, in order', async () => {
    const recording = named('responses/openai-phase');
    const done = payloadsOf(recording).filter(({ type }) => type === 'response.output_item.done');
    const [{ id, encrypted_content }, said, call] = done.map(({ item }) => item);
    expect((await followUp(recording)).body.input.slice(1, 4)).toMatchObject([
      { type: 'reasoning', id, encrypted_content, summary: [] },
      { id: said.id, phase: 'commentary', content: [{ text: recording.expect.text }] },
      { id: call.id, call_id: call.call_id },
    ]);
  });

  test('DeepSeek gets the plain reasoning of a response back', async () => {
    const recording = named('responses/deepseek-tool.json');
    const { status, ...reasoning } = payloadsOf(recording)[0].output[0];
    expect((await followUp(recording)).body.input[1]).toEqual(reasoning);
  });

  test.each(['web-search', 'code-interpreter', 'file-search.json'])(
    'the server tool calls of %s reach the caller and go back, without reasoning that was not kept',
    async (name) => {
      const recording = named(`responses/openai-${name}`);
      const { message, body } = await followUp(recording);
      const items = payloadsOf(recording)[0].output.filter(({ type }) => type.endsWith('_call'));
      expect(message.serverToolCalls!.map(({ details, ...call }) => ({ ...call, ...details }))).toEqual(items);
      expect(body.input.slice(1, -2)).toEqual(items);
    },
  );

  test('a citation says where it points and what it covers', async () => {
    const recording = named('responses/openai-web-search');
    const { type, url, title, start_index, end_index } =
      payloadsOf(recording)[0].output.at(-1).content[0].annotations[0];
    const { message } = await followUp(recording);
    expect(message.citations![0]).toEqual({ type, url, title, startIndex: start_index, endIndex: end_index });
  });

  test.each([
    ['responses/deepseek-tool.json', [366, 63, 429, 256, 18]],
    ['chat/openrouter-claude', [695, 191, 886, 0, 103]],
    ['chat/groq-null', [359, 35, 394, 0, 0]],
    ['chat/mistral-array', [10, 46, 56, 0, 0]],
  ])('%s reports its tokens', async (name, counts) => {
    const [inputTokens, outputTokens, totalTokens, cachedTokens, reasoningTokens] = counts;
    const { usage } = await followUp(named(name));
    expect(usage).toEqual({ inputTokens, outputTokens, totalTokens, cachedTokens, reasoningTokens });
  });
});
