import fc from 'fast-check';
import { createAgent, serverSentEvents } from 'toolwright';
import { settleReply } from '../../src/models/settle-reply';
import { toChatModel } from '../../src/models/to-chat-model';
import { chatCall, chatChunk, chatReply, events, responsesReply } from '../support/provider-server';
import { tool } from '../support/script';
import { hello, resultsFor, served } from './fixtures';

const THINKER = 'Qwen3-30B-A3B-Thinking-2507';

/** The reply of a model that streams these pieces, its deltas, and what a reader who obeys `reset` is left with. */
async function heard(pieces, { finish = 'stop', name = 'plain' } = {}) {
  const generate = async ({ onDelta }) => {
    for (const text of pieces) await onDelta({ type: 'text', text });
    return { message: { role: 'assistant', content: pieces.join('') }, finish };
  };
  const model = toChatModel({ generate, info: { provider: 'own', model: name } } as any);
  const deltas: any[] = [];
  const reply = await model.generate({ messages: hello, onDelta: (delta) => void deltas.push(delta) });
  const kept = deltas.slice(deltas.findLastIndex(({ type }) => type === 'reset') + 1);
  const joined = (kind) => kept.map(({ type, text }) => (type === kind ? text : '')).join('');
  return { reply, deltas, text: joined('text'), reasoning: joined('reasoning') };
}

describe('reasoning in the text', () => {
  test.each<any[]>([
    ['<think>\nplan </thin `\n</think>\n\nIt is 4.', 'It is 4.', 'plan </thin `'],
    ['\n<think>a</think>\n<think>b</think>\nOne. <think>c <think></think>Two.', 'One. Two.', 'a\n\nb\n\nc <think>'],
    ['<think>\n\n</think>\n\nHi.', 'Hi.', undefined],
    ['plan with one `\n</think>\n\nHi.', 'Hi.', 'plan with one `'],
    ['plan.</think>More.</think>Hi.', 'Hi.', 'plan.\n\nMore.'],
    ['{"stars":2}? No. </think> {"stars":4}', '{"stars":4}', '{"stars":2}? No.'],
    ['</think>Hi.', 'Hi.', undefined],
    ['<thought>plan</thought>Hi.', 'Hi.', 'plan'],
    ['<thinking>plan</thinking> Hi.', 'Hi.', 'plan'],
    ['[THINK]plan[/THINK]Hi.', 'Hi.', 'plan'],
    ['<|channel>thought\nplan<channel|>Hi.', 'Hi.', 'plan'],
    ['<think>plan</th', '', 'plan</th', { finish: 'length' }],
    ['So: <think>plan', 'So: ', 'plan', { finish: 'length' }],
    ['plan\n</think>\nHi.', 'Hi.', 'plan', { name: THINKER }],
    ['plan that is cut', '', 'plan that is cut', { name: THINKER, finish: 'length' }],
  ])('%j is the answer %j, however it is split', async (...[said, answer, reasoning, how]) => {
    await fc.assert(
      fc.asyncProperty(fc.subarray([...said].map((_, place) => place)), async (cuts) => {
        const { reply, ...left } = await heard(
          [0, ...cuts].map((start, at) => said.slice(start, cuts[at])),
          how,
        );
        expect([reply.message.content, reply.message.reasoning]).toEqual([answer, reasoning]);
        expect(left).toMatchObject({ text: answer, reasoning: reasoning ?? '' });
      }),
      { seed: 1, numRuns: 30, examples: [[[]], [[...said].map((_, place) => place)]] },
    );
  });

  test.each([
    '  a < b, <thin ice>, <thi',
    'Write `<think>` and `</think>`:\n```\n<think>plan</think>\n```',
    'Qwen thinks between <think> and </think>, and then answers.',
    'An open tag looks like:<think>so',
    '{"text":"say \\"<think>x</think>\\""}',
    'Wrap it in <thought>tags</thought>.',
    '[1] is a footnote',
  ])('%j stays as it is', async (said) => {
    for (const name of ['plain', THINKER]) {
      for (const pieces of [[said], [...said]]) {
        const { reply, text } = await heard(pieces, { name });
        expect([reply.message, text]).toEqual([{ role: 'assistant', content: said }, said]);
      }
    }
  });

  test('is taken back with one reset, and never shown if the model always thinks', async () => {
    const typesFor = async (name) =>
      (await heard(['pl', 'an</think>', 'Hi.'], { name })).deltas.map(({ type }) => type);
    expect(await typesFor('qwen3-non-thinking')).toEqual(['text', 'text', 'reset', 'reasoning', 'text']);
    for (const name of [THINKER, 'deepseek-r1:8b', 'QwQ-32B'])
      expect(await typesFor(name)).toEqual(['reasoning', 'text']);
  });

  test('a model that repeats a lone tag causes two resets at most', async () => {
    const { deltas, text } = await heard([...Array(50).fill(['plan', '</think>']).flat(), 'Hi.']);
    expect([deltas.filter(({ type }) => type === 'reset').length, text]).toEqual([2, 'Hi.']);
  });

  test('any mixture of tags streams as it is stored, and is settled after one pass', async () => {
    const piece = fc.constantFrom(
      '<think>',
      '</think>',
      '<thought>',
      '</thought>',
      '<',
      '`',
      '"',
      '{',
      '\n',
      ' ',
      'a',
      'B',
    );
    await fc.assert(
      fc.asyncProperty(fc.array(piece, { maxLength: 12 }), async (pieces) => {
        const { reply, text } = await heard([...pieces.join('')], { finish: 'length' });
        expect(text).toBe(reply.message.content);
        expect(settleReply(reply, { messages: hello }).message.content).toBe(text);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test('a model that always thinks is heard as soon as its server parts the reasoning from the text', async () => {
    const chunks = [
      chatChunk({ reasoning_content: 'plan' }),
      chatChunk({ content: 'H' }),
      chatChunk({ content: 'i' }, 'stop'),
    ];
    const { stream } = await served(`compatible:${THINKER}`, [events(chunks)]);
    expect((await stream()).deltas.map(({ text }) => text)).toEqual(['plan', 'H', 'i']);
  });

  test("reaches neither a browser nor Gemini's next request", async () => {
    const thought = { content: '<thought>SECRET', extra_content: { google: { thought: true } } };
    const { model, sent } = await served('gemini:m', [
      events([chatChunk(thought), chatChunk({ content: '</thought>', tool_calls: [chatCall('a', 'look')] }, 'stop')]),
      events([chatChunk(thought), chatChunk({ content: '</thought>Found.' }, 'stop')]),
    ]);
    const body = await serverSentEvents(createAgent({ model, toolkits: [tool('look', () => 1)] }).stream('Go')).text();
    expect(body).toContain('Found.');
    expect(body + JSON.stringify(sent())).not.toMatch(/SECRET|"thought"/);
  });
});

describe('reasoning that led to a call', () => {
  const calling = (said) => chatReply({ ...said, tool_calls: [chatCall('a', 'look')] });
  const signed = { type: 'reasoning.text', text: 'PLAN', signature: 'SIGNED' };
  const item = { type: 'reasoning', id: 'r', summary: [], encrypted_content: 'SIGNED' };

  test.each([
    ['mistral', calling({ content: [{ type: 'thinking', thinking: [{ type: 'text', text: 'PLAN' }] }] })],
    ['groq', calling({ reasoning: 'PLAN' })],
    ['openrouter', calling({ reasoning: 'PLAN', reasoning_details: [signed] })],
    ['gemini', calling({ extra_content: { google: { thought_signature: 'SIGNED' } } })],
    ['qwen', calling({ content: '<think>PLAN</think>' })],
    ['openai', responsesReply(item, { type: 'function_call', call_id: 'a', name: 'look', arguments: '{}' })],
  ])("goes back to the model of %s that wrote it, and not to the provider's others", async (provider, reply) => {
    const done = { ...chatReply('Ok.'), ...responsesReply('Ok.') };
    const [writer, other] = [
      await served(`${provider}:one`, [reply, done, done]),
      await served(`${provider}:two`, [done]),
    ];
    const { message } = await writer.ask();
    for (const { ask } of [writer, other]) await ask({ messages: [...hello, message, ...resultsFor(message)] });
    expect(writer.server.requests[1].text).toMatch(/PLAN|SIGNED/);
    expect(other.server.requests[0].text).not.toMatch(/PLAN|SIGNED/);

    // As version 0.1 stored it, with no model's name.
    const old = JSON.parse(JSON.stringify(message, (key, value) => (key === 'model' ? undefined : value)));
    await writer.ask({ messages: [...hello, old, ...resultsFor(old)] });
    expect(writer.server.requests[2].text).toBe(writer.server.requests[1].text);
  });
});
