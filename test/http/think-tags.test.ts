import fc from 'fast-check';
import { createAgent, serverSentEvents } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { served } from '../models/fixtures';
import { chatCall, chatChunk, events } from '../support/provider-server';
import { calls, tool } from '../support/script';

/** The text of each kind that a browser gets, and the output. */
async function seen(agentOptions, options = {}) {
  const body = await serverSentEvents(createAgent(agentOptions).stream('Go'), options).text();
  const sent = [...body.matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data));
  const joined = (kind) => sent.map(({ type, text }) => (type === kind ? text : '')).join('');
  return { text: joined('text'), reasoning: joined('reasoning'), output: sent.at(-1).output };
}

function speaking(pieces, finish) {
  const generate = async ({ onDelta }) => {
    for (const text of pieces) await onDelta({ type: 'text', text });
    return { message: { role: 'assistant', content: pieces.join('') }, finish };
  };
  return { generate };
}

test.each([
  ['<think>\nsecret </thin `\n</think>\n\nIt is 4.', 'It is 4.', 'stop'],
  ['<think>secret</think>One. <think>secret <think></think>Two.', 'One. Two.', 'stop'],
  ['<think>secret', '', 'stop'],
  ['<think>secret</th', '', 'length'],
  ['So: <think>secret', 'So: ', 'length'],
  ['  a < b, <thin ice>, <thi', undefined, 'stop'],
  ['Write `<think>` and `</think>`:\n```\n<think>plan</think>\n```', undefined, 'stop'],
  ['The <think> tag is </th', undefined, 'stop'],
])('%j reaches the browser as %j, however it is split', async (said, shown, finish) => {
  const expected = { text: shown ?? said, reasoning: '', output: shown ?? said };
  const holds = async (cuts) => {
    const pieces = [0, ...cuts].map((start, index) => said.slice(start, cuts[index]));
    expect(await seen({ model: speaking(pieces, finish) })).toEqual(expected);
  };
  const places = [...said].map((_, index) => index);
  const examples = [[], places, ...places.map((place) => [place])].map((cuts): [number[]] => [cuts]);
  await fc.assert(fc.asyncProperty(fc.subarray(places), holds), { seed: 1, examples, numRuns: examples.length + 20 });
});

test("each of a provider's replies has its thoughts taken out", async () => {
  const reply = (contents, ...last) =>
    events([...contents.map((content) => chatChunk({ content })), ...last, '[DONE]']);
  const { model } = await served('compatible:m', [
    reply(['<th', 'ink>\nsecret'], chatChunk({ tool_calls: [chatCall('a', 'look')] }, 'tool_calls')),
    reply(['<think>', 'secret</', 'think>', '\n\n', 'Found.'], chatChunk({}, 'stop')),
  ]);
  expect(await seen({ model, toolkits: [tool('look', () => 1)] })).toMatchObject({ text: 'Found.', output: 'Found.' });
});

test('the thoughts before a corrected answer stay on the server', async () => {
  const model = scriptedModel(['<think>secret</think>No.', '<think>secret</think>{}']);
  expect(await seen({ model, outputSchema: { type: 'object' } })).toEqual({
    text: 'No.{}',
    reasoning: '',
    output: '{}',
  });
});

test('an attempt that broke off in a thought does not hide the next', async () => {
  const wrapModelCall = async (_, next) => (await next(), next());
  const model = scriptedModel(['<think>secret', 'Hi.']);
  expect(await seen({ model, middleware: [{ wrapModelCall }] })).toMatchObject({ text: 'Hi.', output: 'Hi.' });
});

test("a direct result, such as an inner agent's answer, loses its thoughts too", async () => {
  const toolkits = [tool('ask', () => '<think>secret</think>Hi.', { returnDirect: true })];
  expect((await seen({ model: scriptedModel([calls('ask')]), toolkits })).output).toBe('Hi.');
});

test('select gets the thoughts as reasoning', async () => {
  const select = (event, standard) => (event.type === 'reasoning' ? event : standard);
  const model = scriptedModel(['<think>Let me see.</think> Hi.']);
  expect(await seen({ model }, { select })).toEqual({ text: 'Hi.', reasoning: 'Let me see.', output: 'Hi.' });
});
