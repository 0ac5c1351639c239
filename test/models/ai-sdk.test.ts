import { inspect } from 'node:util';
import { createAgent, initChatModel, UsageError } from 'toolwright';
import { chatReply, events, eventText, json } from '../support/provider-server';
import { gate, rejection, tool as runnable } from '../support/script';
import {
  CLAUDE_ENDING,
  claudeCall,
  claudeError,
  claudeReply,
  claudeSaying,
  geminiReply,
  packageOf,
  servedBySdk,
} from './ai-sdk-fixtures';
import { hello, KEY, resultsFor, served, tool } from './fixtures';

const HALF = '🎉'.slice(0, 1);
const image = { type: 'image', url: 'data:image/png;base64,AAAA' };
const pdf = { type: 'file', mediaType: 'application/pdf', url: 'data:application/pdf;base64,BBBB', filename: 'a.pdf' };
const zip = { type: 'file', mediaType: 'application/zip', url: 'data:application/zip;base64,CCCC', filename: 'a.zip' };
const looked = (content, call = {}) => {
  const reply = { role: 'assistant', content: '', toolCalls: [{ id: 'a', name: 'look', args: {}, ...call }] };
  return [...hello, reply, { ...resultsFor(reply)[0], content }];
};
const thinking = { type: 'thinking', thinking: 'Hm.', signature: 'SIGNED' };

describe.each(['v3', 'v4'])('an AI SDK model of specification %s', (version) => {
  const claude = (answers, options = {}, id = 'claude-sonnet-4-5') =>
    servedBySdk(`anthropic:${id}`, version, answers, options);
  const overloaded = json(claudeError('overloaded_error', 'Overloaded'), 529, { 'retry-after': '0' });

  test('gets our options and its own', async () => {
    const providerOptions = { anthropic: { metadata: { userId: 'u' } } };
    const options = { temperature: 0.5, maxTokens: 99, headers: { 'x-team': 'a' }, providerOptions };
    const { ask, sent, server, model } = await claude([claudeReply('Hi.')], options);
    expect(await ask({ tools: [tool('pay')], toolChoice: { name: 'pay' } })).toMatchObject({ id: 'msg_1' });
    expect(sent()).toMatchObject({ temperature: 0.5, max_tokens: 99, metadata: { user_id: 'u' } });
    expect(sent().tool_choice).toEqual({ type: 'tool', name: 'pay' });
    expect(server.requests[0].headers['x-team']).toBe('a');
    expect(model.info).toMatchObject({ provider: 'anthropic', model: 'claude-sonnet-4-5' });
  });

  test('is tried again after an outage, as often as maxRetries says', async () => {
    const { ask, server } = await claude([overloaded, claudeReply('Hi.'), overloaded, overloaded], { maxRetries: 1 });
    expect((await ask()).message.content).toBe('Hi.');
    expect(await rejection(ask())).toMatchObject({ name: 'ModelError', status: 529, retryable: true });
    expect(server.requests).toHaveLength(4);
  });

  test.each([
    [
      'an overflow',
      json(claudeError('invalid_request_error', 'prompt is too long: 9000 tokens > 8000 maximum'), 400),
      { refused: 'overflow', tokens: { limit: 8000, sent: 9000 } },
    ],
    [
      'an overflow inside a stream',
      events([claudeError('invalid_request_error', 'prompt is too long')]),
      { refused: 'overflow', retryable: false },
    ],
    [
      'a refused image',
      json(claudeError('invalid_request_error', 'image exceeds 5 MB maximum'), 400),
      { refused: 'content' },
    ],
    [
      'a long wait',
      json(claudeError('rate_limit_error', 'Slow down'), 429, { 'retry-after': '3600' }),
      { status: 429, retryable: true },
    ],
    [
      'an error after the reply began',
      events([...claudeSaying('Hi'), claudeError('overloaded_error', 'Overloaded')]),
      { retryable: true },
    ],
    ['a lost socket', events(claudeSaying('Hi'), 'reset'), { retryable: true }],
  ])('reports %s, and does not try again', async (_, answer, facts) => {
    const { ask, server } = await claude([answer], { maxRetries: 2 });
    expect(await rejection(ask({ onDelta() {} }))).toMatchObject({
      name: 'ModelError',
      provider: 'anthropic',
      ...facts,
    });
    expect(server.requests).toHaveLength(1);
  });

  test('says when a server sends a page, or is not there', async () => {
    const { ask, server } = await claude([(response) => void response.end('<html>Sign in</html>')]);
    expect(await rejection(ask())).toMatchObject({ retryable: false, message: expect.stringContaining('Sign in') });
    await server.close();
    expect(await rejection(ask())).toMatchObject({ retryable: true, message: expect.stringContaining('be reached') });
  });

  test('lets out neither its key nor the request', async () => {
    const { ask, model } = await claude([json(claudeError('authentication_error', `Bad key ${KEY}`), 401)]);
    const error = await rejection(ask({ messages: [{ role: 'user', content: 'PRIVATE' }] }));
    expect(error.message).toContain('Bad key [key]');
    expect(inspect([error, model], { depth: 9, showHidden: true })).not.toMatch(new RegExp(`${KEY}|PRIVATE`));
  });

  test('gives up on silence, before a reply and within it', async () => {
    const { ask } = await claude([() => {}, events(claudeSaying('Hi'), 'stall')], { idleTimeoutMs: 300 });
    for (const request of [{}, { onDelta() {} }]) {
      expect(await rejection(ask(request))).toMatchObject({ message: expect.stringContaining('fell silent') });
    }
  });

  test('closes its connection when aborted, and passes on what its reader throws', async () => {
    const closed = gate();
    const stalling = (response) => events(claudeSaying('Hi'), 'stall')(response.on('close', closed.open));
    const whole = (response) => void response.end(eventText(claudeSaying('Hi')) + CLAUDE_ENDING);
    const { ask } = await claude([stalling, whole]);
    const controller = new AbortController();
    expect(await rejection(ask({ signal: controller.signal, onDelta: () => controller.abort('stop') }))).toBe('stop');
    await closed.opened;
    const mine = new Error('mine');
    expect(await rejection(ask({ onDelta: () => Promise.reject(mine) }))).toBe(mine);
  });

  test('is sent images and PDFs where they stand, and told of other files', async () => {
    const { ask, sent } = await claude([claudeReply('Ok.')]);
    const linked = { ...pdf, url: 'https://example.invalid/a.pdf' };
    await ask({ messages: [...looked([image, pdf, zip]), { role: 'user', content: [image, linked, zip] }] });
    const [result, ...fromUser] = sent().messages[2].content;
    const note = { text: '(A file that cannot be shown to you: a.zip, application/zip)' };
    const picture = { type: 'image', source: { media_type: 'image/png', data: 'AAAA' } };
    expect(result.content).toMatchObject([picture, { type: 'document', source: { data: 'BBBB' } }, note]);
    expect(fromUser).toMatchObject([picture, { type: 'document', source: { url: linked.url } }, note]);
  });

  test('is sent no blank text, half emoji, foreign id or late system message', async () => {
    const { ask, sent, server } = await claude([claudeReply('Ok.')]);
    const history = looked('', { id: 'functions.look:0', args: { note: HALF } });
    const late = [
      { role: 'assistant', content: ' ' },
      { role: 'system', content: HALF },
    ];
    await ask({ messages: [{ role: 'system', content: '' }, ...history, ...late] });
    const [, { content: calls }, { content: results }, ...rest] = sent().messages;
    expect([sent().system, rest]).toEqual([undefined, []]);
    expect(calls).toMatchObject([{ id: expect.stringMatching(/^\w{9}$/), input: { note: '\ufffd' } }]);
    expect(results).toMatchObject([{ tool_use_id: calls[0].id, content: '(empty)' }, { text: '\ufffd' }]);
    expect(server.requests[0].text).not.toContain('\\ud');
  });

  test('has the system prompt cached too, unless caching is turned off', async () => {
    const messages = [{ role: 'system', content: 'Be brief.' }, ...hello];
    const on = await claude([claudeReply('Ok.')]);
    await on.ask({ messages });
    expect(on.sent().system).toEqual([{ type: 'text', text: 'Be brief.', cache_control: { type: 'ephemeral' } }]);
    const off = await claude([claudeReply('Ok.')], { providerOptions: { anthropic: { cacheControl: undefined } } });
    await off.ask({ messages });
    expect(off.server.requests[0].text).not.toContain('cache_control');
  });

  test("sends one model's thinking to no other", async () => {
    const writer = await claude([claudeReply(thinking, claudeCall('a', 'look'))]);
    const { message } = await writer.ask();
    const messages = [...hello, message, ...resultsFor(message)];
    const readers = [
      await claude([claudeReply('Ok.')], {}, 'claude-haiku-4-5'),
      await servedBySdk('google:gemini-3-pro', version, [geminiReply('Ok.')]),
      await served('anthropic:claude-sonnet-4-5', [chatReply('Ok.')], { api: 'chat' }),
    ];
    for (const { ask, server } of readers) {
      await ask({ messages });
      expect(server.requests[0].text).toContain('look');
      expect(server.requests[0].text).not.toMatch(/SIGNED|Hm/);
    }
  });

  /** A Claude that refuses its thinking once the tools have changed, unless it is told to drop it. */
  function binding(knowsSetting = true) {
    let boundTo;
    const answer = (response, { body, text }) => {
      const refuse = (why) => json(claudeError('invalid_request_error', why), 400)(response);
      const tools = JSON.stringify(body.tools);
      const drops = body.thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
      if (drops && !knowsSetting) return refuse('thinking.block_binding: Extra inputs are not permitted');
      if (!boundTo) return ((boundTo = tools), claudeReply(thinking, claudeCall('a', 'unlock')));
      if (drops || tools === boundTo || !text.includes('SIGNED')) return claudeReply('Done.');
      return refuse('Invalid `signature` in `thinking` block. The block is bound to a different conversation.');
    };
    return Array(4).fill(answer);
  }

  test.each([
    ['claude-opus-5-5', undefined, true, 2],
    ['claude-fable-5-1', { type: 'adaptive' }, true, 2],
    ['claude-sonnet-5-5', { type: 'between_tools' }, true, 3],
    ['claude-by-another-name', undefined, true, 3],
    ['claude-opus-5-5', undefined, false, 4],
  ])('%s with thinking %j goes on when the tools change', async (id, mode, knowsSetting, requests) => {
    const { model, server } = await claude(
      binding(knowsSetting),
      { providerOptions: { anthropic: { thinking: mode } } },
      id,
    );
    let isOpen = false;
    const toolkits = [runnable('unlock', () => (isOpen = true)), runnable('enter', () => 1, { enabled: () => isOpen })];
    expect((await createAgent({ model, toolkits }).invoke('Go')).output).toBe('Done.');
    expect(server.requests).toHaveLength(requests);
  });

  test('under strict, sends Claude as many strict tools as it takes, and names the others', async () => {
    const optional = Object.fromEntries([...'abcdefghij'].map((key) => [key, { type: 'string' }]));
    const tools = [...['one', 'two', 'three'].map((name) => tool(name, optional, [])), tool('four')];
    const { ask, sent, model } = await claude([claudeReply('Ok.')], { strict: true });
    await ask({ tools });
    expect(sent().tools.map(({ strict }) => strict)).toEqual([true, true, undefined, true]);
    expect(sent().tools[0].input_schema).toEqual(tools[0].parameters);
    expect(model.warnings({ tools })).toEqual([expect.stringContaining('"three" is sent without strict mode')]);
  });

  test('gives Gemini an output format only where there are no tools', async () => {
    const { ask, sent } = await servedBySdk('google:gemini-2.5-flash', version, Array(2).fill(geminiReply('{}')));
    const outputSchema = { type: 'object', properties: { stars: { type: 'integer' } } };
    await ask({ outputSchema });
    expect(sent().generationConfig.responseMimeType).toBe('application/json');
    await ask({ outputSchema, tools: [tool('look')] });
    expect(sent().generationConfig.responseMimeType).toBeUndefined();
    expect(sent().systemInstruction.parts[0].text).toContain('"stars"');
  });

  test("takes its package's server tools, and refuses those that would not run", async () => {
    const { tools } = packageOf('anthropic', version).anthropic;
    const { model, sent, ask } = await claude(Array(2).fill(claudeReply('Ok.')));
    await createAgent({ model, serverTools: [tools.webSearch_20250305({ maxUses: 2 })] }).invoke('Hi');
    expect(sent().tools).toEqual([{ type: 'web_search_20250305', name: 'web_search', max_uses: 2 }]);
    for (const type of ['web_search', 'bash_20250124']) {
      expect(() => createAgent({ model, serverTools: [{ type }] })).toThrow(UsageError);
    }
    const { message } = await rejection(ask({ serverTools: [{ type: 'oracle_20990101' }] }));
    expect(message).toMatch(/cannot send .*oracle_20990101/);
  });
});

describe('any other AI SDK model', () => {
  function recording(provider, fields = {}) {
    const calls: any[] = [];
    const doGenerate = async (call) => {
      calls.push(call);
      return { content: [{ type: 'text', text: 'Ok.' }], finishReason: { unified: 'stop' } };
    };
    return { calls, model: { specificationVersion: 'v3', provider, modelId: 'm', doGenerate, ...fields } as any };
  }

  test("gets a result's media from the user, and a note for an address that it does not fetch", async () => {
    const { model, calls } = recording('other.chat');
    const linked = { type: 'image', url: 'https://example.invalid/a.png' };
    await initChatModel(model).generate({ messages: looked([image, linked]) });
    const [, , { content: results }, { role, content }] = calls[0].prompt;
    expect(results[0].output).toEqual({ type: 'text', value: `(An image that cannot be shown to you: ${linked.url})` });
    expect([role, content[1]]).toMatchObject(['user', { type: 'file', mediaType: 'image/png', data: 'AAAA' }]);
  });

  test('has its last message marked for the cache, if it is Claude on another host', async () => {
    const { model, calls } = recording('vertex.anthropic.messages');
    await initChatModel(model).generate({ messages: hello });
    expect(calls[0].prompt[0].providerOptions).toEqual({ anthropic: { cacheControl: { type: 'ephemeral' } } });
    expect(calls[0].providerOptions).toEqual({ anthropic: {} });
  });

  test('keeps a key out of its errors, if a variable holds it or it has a known shape', async () => {
    const keys = [(process.env.TOOLWRIGHT_TEST_KEY = 'own.0123456789abcdef'), KEY];
    const { model } = recording('other', { doGenerate: () => Promise.reject(new Error(`Bad: ${keys.join(' ')}`)) });
    const error = await rejection(initChatModel(model).generate({ messages: hello }));
    delete process.env.TOOLWRIGHT_TEST_KEY;
    expect(error).toMatchObject({ retryable: false, message: expect.stringContaining('Bad: [key] [key].') });
  });

  test('stops after ten pauses, as at a length limit', async () => {
    const paused = { content: [{ type: 'text', text: '.' }], finishReason: { unified: 'stop', raw: 'pause_turn' } };
    const { model } = recording('other', { doGenerate: async () => paused });
    const { message, finish } = await initChatModel(model).generate({ messages: hello });
    expect([message.content, finish]).toEqual(['.'.repeat(11), 'length']);
  });

  test('is refused if it is of an older specification, or is given an option that it would ignore', () => {
    expect(() => initChatModel(recording('old', { specificationVersion: 'v2' }).model)).toThrow(/v3 or v4/);
    expect(() => initChatModel(recording('other').model, { apiKey: 'k' })).toThrow(/apiKey does not apply/);
    expect(() => initChatModel('ollama:m', { providerOptions: {} })).toThrow(/Use params/);
  });
});

describe('anthropic:', () => {
  test("speaks Anthropic's own API, with its key, the query and params", async () => {
    const params = { top_k: 3, thinking: { type: 'enabled', budget_tokens: 2000 } };
    const { server } = await served('anthropic:m', [claudeReply('Hi.')]);
    const fetch = jest.fn(globalThis.fetch);
    const options = { apiKey: KEY, baseURL: `${server.baseURL}?team=a`, fetch, params };
    const { message } = await initChatModel('anthropic:claude-sonnet-4-5', options).generate({ messages: hello });
    expect([message.content, fetch.mock.calls.length]).toEqual(['Hi.', 1]);
    expect(server.requests[0]).toMatchObject({
      url: '/v1/messages?team=a',
      headers: { 'x-api-key': KEY },
      body: { ...params, cache_control: { type: 'ephemeral' } },
    });
  });

  test.each(['required', { type: 'any' }])('holds %j in params only until the first call', async (tool_choice) => {
    const answers = [claudeReply(claudeCall('a', 'pay')), claudeReply('Paid.')];
    const { model, server } = await served('anthropic:claude-sonnet-4-5', answers, { params: { tool_choice } });
    await createAgent({ model, toolkits: [runnable('pay', () => 1)] }).invoke('Pay.');
    expect(server.requests.map(({ body }) => body.tool_choice)).toEqual([{ type: 'any' }, undefined]);
  });

  test('does not carry its key after a redirect', async () => {
    const other = await served('anthropic:m');
    const { ask } = await served('anthropic:m', [json({}, 307, { location: other.server.baseURL })]);
    expect((await rejection(ask())).message).toContain('Redirects are not followed');
    expect(other.server.requests).toEqual([]);
  });

  test("uses the compatible endpoint under api: 'chat'", async () => {
    const { ask, server } = await served('anthropic:m', [chatReply('Hi.')], { api: 'chat' });
    await ask();
    expect(server.requests[0].url).toBe('/v1/chat/completions');
  });
});
