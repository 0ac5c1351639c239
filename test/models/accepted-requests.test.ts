import Ajv from 'ajv/dist/2020';
import fc from 'fast-check';
import { createAgent, initChatModel, InMemoryThreads } from 'toolwright';
import { z } from 'zod';
import { inTurns } from '../../src/models/role-order';
import { chatCall, chatReply, json, responsesReply } from '../support/provider-server';
import { rejection, tool as runnable } from '../support/script';
import { hello, resultsFor, served, tool } from './fixtures';

const OK = { ...chatReply('Ok.'), ...responsesReply('Ok.') };
const calling = { role: 'assistant', content: '', toolCalls: [{ id: 'a', name: 'pay', args: {} }] };
const round = [calling, ...resultsFor(calling)];

async function bodyOf(spec, request = {}, options = {}) {
  const { ask, sent } = await served(spec, [OK], options);
  await ask(request);
  return sent();
}

describe('a schema', () => {
  const text = { type: 'string' };
  const object = (properties, required?) => ({ type: 'object', properties, ...(required && { required }) });
  const formFor = async (spec, parameters) =>
    (await bodyOf(spec, { tools: [{ ...tool('t'), parameters }] }, { api: 'chat' })).tools[0].function.parameters;
  const fits = (schema, value) => new Ajv({ strict: false }).validate(schema, value);

  test.each([
    ['no properties', { type: 'object' }, {}],
    [
      'a choice of keys',
      { ...object({ id: text, url: text }), anyOf: [{ required: ['id'] }, { required: ['url'] }] },
      { url: 'u' },
    ],
    [
      'branches that differ in a type',
      { oneOf: [object({ id: text }, ['id']), object({ id: { type: 'number' } })] },
      { id: 1 },
    ],
    [
      'allOf and a reference',
      { allOf: [{ $ref: '#/$defs/A' }, object({ b: text })], $defs: { A: object({ a: text }, ['a']) } },
      { a: 'x', b: 'y' },
    ],
    [
      'a reference into a branch',
      { anyOf: [object({ a: text }), object({ b: { $ref: '#/anyOf/0/properties/a' } })] },
      { b: 'y' },
    ],
    [
      'a recursive root',
      { $ref: '#/$defs/N', $defs: { N: { anyOf: [object({ next: { $ref: '#' } }), { $ref: '#/$defs/N' }] } } },
      { next: {} },
    ],
  ])('with %s at its root is sent as a plain object that lists and allows its keys', async (_, schema, value) => {
    const form = await formFor('openai:m', schema);
    expect(Object.keys(form).filter((key) => /Of$|\$ref/.test(key))).toEqual([]);
    expect([form.type, Object.keys(form.properties)]).toEqual(['object', expect.arrayContaining(Object.keys(value))]);
    expect(fits(form, value)).toBe(true);
  });

  test('that is a union is described, and is still enforced', async () => {
    const schema = z.discriminatedUnion('action', [
      z.object({ action: z.literal('add'), text: z.string(), note: z.string().optional() }),
      z.object({ action: z.literal('drop'), id: z.string() }),
    ]);
    const run = jest.fn(() => 'ok');
    const both = [
      chatCall('a', 'edit', { action: 'drop', text: 'x' }),
      chatCall('b', 'edit', { action: 'drop', id: 'x' }),
    ];
    const { model, sent } = await served('groq:m', [chatReply(both), OK]);
    await createAgent({ model, toolkits: [runnable('edit', run, { schema })] }).invoke('Go');
    expect(sent().tools[0].function.parameters).toMatchObject({
      properties: { action: { enum: ['add', 'drop'] } },
      required: ['action'],
      description: 'Give one of these sets of arguments: { action: "add", text, note? }; { action: "drop", id }.',
    });
    expect(run.mock.calls.map(([args]: any) => args)).toEqual([{ action: 'drop', id: 'x' }]);
  });

  test('gets items for each list and words for a Unicode class, and keeps what only looks like a schema', async () => {
    const literal = { type: 'object', default: { type: 'array' } };
    const schema = object({
      pattern: { type: 'array', items: { type: 'array' } },
      literal,
      name: { ...text, pattern: '\\p{L}' },
    });
    expect((await formFor('openai:m', schema)).properties).toEqual({
      pattern: { type: 'array', items: { type: 'array', items: {} } },
      literal,
      name: { ...text, description: '(pattern: "\\\\p{L}")' },
    });
  });

  test.each(['gemini:m', 'openrouter:google/gemini-3-pro'])(
    'is given to %s in the keywords that Gemini has',
    async (spec) => {
      const schema = object({
        count: { type: 'integer', exclusiveMinimum: 0 },
        price: { type: 'number', exclusiveMaximum: 9 },
        level: { type: 'integer', enum: [1, 2], description: 'How hard.' },
        kind: { oneOf: [{ ...text, const: 'a' }] },
        mail: { type: ['string', 'null'], format: 'email' },
      });
      expect((await formFor(spec, schema)).properties).toEqual({
        count: { type: 'integer', minimum: 1 },
        price: { type: 'number', maximum: 9, description: '(exclusiveMaximum: 9)' },
        level: { type: 'integer', description: 'How hard. (enum: [1,2])' },
        kind: { anyOf: [{ ...text, enum: ['a'] }] },
        mail: { anyOf: [text, { type: 'null' }], description: '(format: "email")' },
      });
    },
  );
});

describe('the order of roles', () => {
  function alternates(messages) {
    const turns = messages
      .slice(messages[0]?.role === 'system' ? 1 : 0)
      .filter(({ role, toolCalls, tool_calls }) => role !== 'tool' && !toolCalls && !tool_calls);
    return turns.every(({ role }, index) => role === (index % 2 ? 'assistant' : 'user'));
  }

  test('can be made to alternate for any history, with nothing left out', () => {
    const entry = fc.constantFrom('system', 'user', 'assistant', 'empty', 'round');
    fc.assert(
      fc.property(fc.array(entry, { maxLength: 8 }), (kinds) => {
        const history = kinds.flatMap((kind, at) =>
          kind === 'round'
            ? round
            : kind === 'empty'
              ? { role: 'assistant', content: '' }
              : { role: kind, content: `#${at}` },
        );
        const ordered = inTurns(history as any);
        expect(alternates(ordered)).toBe(true);
        expect(JSON.stringify(ordered).match(/#\d|"pay"/g)).toEqual(JSON.stringify(history).match(/#\d|"pay"/g));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test.each([
    ['devstral-small', 2],
    ['gemma-3-27b-it', 2],
    ['local', 3],
  ])('is kept for %s, by its name or after one refusal', async (name, requests) => {
    const refusal = json({ error: { message: 'Conversation roles must alternate user/assistant' } }, 500);
    const answer = (response, { body }) => (alternates(body.messages) ? OK : refusal(response));
    const { ask, server } = await served(`compatible:${name}`, Array(5).fill(answer), { maxRetries: 2 });
    const pictured = { ...round[1], content: [{ type: 'image', url: 'data:image/png;base64,AAAA' }] };
    await ask({ messages: [...hello, ...hello] });
    await ask({ messages: [...hello, calling, pictured, ...hello] });
    expect(server.requests).toHaveLength(requests);
  });
});

describe.each(['chat', 'responses'])('on the %s API', (api) => {
  const sentWith = (request, options = {}, spec = 'openai:m') => bodyOf(spec, request, { api, ...options });

  test('half an emoji is replaced wherever it is, and an escape that is only text is not', async () => {
    const half = '🎉'.slice(0, 1);
    const said = `🎉${half}\\ud83c\\${half}`;
    const reply = { role: 'assistant', content: said, toolCalls: [{ id: 'a', name: 'pay', args: { note: half } }] };
    const messages = [{ role: 'user', content: said }, reply, { ...resultsFor(reply)[0], content: said }];
    const body = await sentWith({ messages, tools: [{ ...tool('pay'), description: said }] });
    const text = JSON.stringify(body);
    expect(text.split(JSON.stringify(said.toWellFormed()))).toHaveLength(5);
    expect(text).toContain(JSON.stringify('{"note":"\ufffd"}'));
  });

  test('what a thread adds to a message is not sent', async () => {
    const stored = { id: 'stored', createdAt: 'stored', synthetic: true };
    const messages = [
      { ...hello[0], ...stored },
      { role: 'assistant', content: 'Hi', ...stored },
    ];
    expect(JSON.stringify(await sentWith({ messages }))).not.toMatch(/stored|synthetic/);
  });

  const pdf = {
    type: 'file',
    mediaType: 'application/pdf',
    url: 'data:application/pdf;base64,BBBB',
    filename: 'a.pdf',
  };
  const withFile = (file) => ({
    messages: [{ role: 'user', content: [file] }, calling, { ...round[1], content: [file] }],
  });

  test('a PDF from the user or a tool is sent as a file, and a model that takes none is told', async () => {
    const fields = { filename: 'a.pdf', file_data: pdf.url };
    const part = api === 'chat' ? { type: 'file', file: fields } : { type: 'input_file', ...fields };
    expect(JSON.stringify(await sentWith(withFile(pdf))).split(JSON.stringify(part))).toHaveLength(3);
    const told = JSON.stringify(await sentWith(withFile(pdf), {}, 'deepseek:m'));
    expect(told.split('"(A file that cannot be shown to you: a.pdf, application/pdf)"')).toHaveLength(3);
    expect(told).not.toContain('BBBB');
  });

  test('a text file is sent as its text, and a picture as an image', async () => {
    for (const url of [`data:text/csv;base64,${Buffer.from('å,1').toString('base64')}`, 'data:text/csv,%C3%A5,1']) {
      const body = await sentWith(withFile({ type: 'file', mediaType: 'text/csv', url }), {}, 'deepseek:m');
      expect((body.messages ?? body.input)[0].content).toBe('(The file text/csv:)\nå,1');
    }
    const body = await sentWith(withFile({ ...pdf, mediaType: 'image/png' }));
    expect((body.messages ?? body.input)[0].content[0].type).toMatch(/image/);
  });

  test('toolChoice is sent, in place of one in params', async () => {
    const choiceFor = async (toolChoice) =>
      (await sentWith({ tools: [tool('pay')], toolChoice }, { params: { tool_choice: 'required' } })).tool_choice;
    const named = api === 'chat' ? { function: { name: 'pay' } } : { name: 'pay' };
    expect(await choiceFor({ name: 'pay' })).toEqual({ type: 'function', ...named });
    expect([await choiceFor('none'), await choiceFor('auto')]).toEqual(['none', undefined]);
  });

  test("a forcing choice in params ends with the turn's first call, and no other does", async () => {
    const choiceAfter = async (tool_choice, ...messages) =>
      (await sentWith({ tools: [tool('pay')], messages: [...hello, ...messages] }, { params: { tool_choice } }))
        .tool_choice;
    expect(await choiceAfter('required', ...round)).toBeUndefined();
    expect(
      await choiceAfter({ type: 'function', name: 'pay' }, ...round, { ...hello[0], synthetic: true }),
    ).toBeUndefined();
    expect(await choiceAfter('required', ...round, ...hello)).toBe('required');
    expect(await choiceAfter('none', ...round)).toBe('none');
    const allowed = { type: 'allowed_tools', tools: [] };
    expect(await choiceAfter({ ...allowed, mode: 'required' }, ...round)).toEqual({ ...allowed, mode: 'auto' });
  });
});

test('a forced tool runs once in each turn of a thread', async () => {
  const obeying = (_, { body }) => (body.tool_choice ? chatReply([chatCall('a', 'pay')]) : OK);
  const { model } = await served('compatible:m', Array(4).fill(obeying), { params: { tool_choice: 'required' } });
  const run = jest.fn(() => 'paid');
  const agent = createAgent({ model, toolkits: [runnable('pay', run)], threads: new InMemoryThreads() });
  for (const text of ['Pay.', 'Again.']) await agent.invoke(text, { threadId: 't' });
  expect(run).toHaveBeenCalledTimes(2);
});

test('thinking is off while DeepSeek or Qwen is forced, and Ollama is offered only what may be called', async () => {
  const tools = [tool('pay'), tool('look')];
  expect((await bodyOf('deepseek:m', { tools, toolChoice: 'required' })).thinking).toEqual({ type: 'disabled' });
  expect((await bodyOf('deepseek:m', { tools })).thinking).toBeUndefined();
  expect((await bodyOf('qwen:m', { tools, toolChoice: { name: 'pay' } })).enable_thinking).toBe(false);
  expect((await bodyOf('ollama:m', { tools, toolChoice: { name: 'pay' } })).tools).toHaveLength(1);
  expect((await bodyOf('ollama:m', { tools, toolChoice: 'none' })).tools).toBeUndefined();
});

test('Azure is asked for its reasoning, and OpenRouter to cache for Claude', async () => {
  const { include } = await bodyOf('azure:m', {}, { api: 'responses', params: { include: ['other'] } });
  expect(include).toEqual(['reasoning.encrypted_content', 'other']);
  expect((await bodyOf('openrouter:anthropic/claude')).cache_control).toEqual({ type: 'ephemeral' });
  expect((await bodyOf('openrouter:openai/gpt')).cache_control).toBeUndefined();
});

test('headers are sent, and a secret one is kept out of errors', async () => {
  const headers = { Authorization: 'Bearer gateway-secret', 'X-Title': 'shop' };
  const refusal = json({ error: 'gateway-secret is not valid for shop' }, 401);
  const { ask, server } = await served('compatible:m', [refusal], { headers, apiKey: undefined });
  expect((await rejection(ask())).message).toContain('[key] is not valid for shop');
  expect(server.requests[0].headers).toMatchObject({ authorization: headers.Authorization, 'x-title': 'shop' });
  expect(() => initChatModel('ollama:m', { headers: { 'x-key': 'a\nb' } })).toThrow(/headers must be/);
});
