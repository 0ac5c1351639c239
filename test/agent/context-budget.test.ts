import { createHash } from 'node:crypto';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { createAgent, InMemoryThreads } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { estimateTokens } from '../../src/messages/estimate-tokens';
import { contentsOf, expectValidHistory } from '../support/history';
import { calls, tool } from '../support/script';

const hash = (seed, encoding) => createHash('sha256').update(String(seed)).digest(encoding);
const repeat = (make, length = 20_000) =>
  Array.from({ length }, (_, index) => index)
    .slice(0, length / 4)
    .map(make)
    .join('')
    .slice(0, length);
const TEXTS = {
  prose: repeat(() => 'The committee reviewed the quarterly figures, and asked for a shorter report. '),
  json: repeat((index) => JSON.stringify({ id: index * 7919, name: `item-${index}`, price: index / 8, ok: true })),
  code: repeat((index) => `  if (rows[${index}]?.userId !== undefined) {\n    total += sum(a_${index});\n  }\n`),
  hex: repeat((index) => `${hash(index, 'hex')}\n`),
  base64: repeat((index) => hash(index, 'base64')),
  numbers: repeat((index) => `${(index * 7919) % 1000}, `),
  chinese: repeat(() => '委员会审阅了本季度的数据，并要求缩短报告。', 7000),
  russian: repeat(() => 'Комитет рассмотрел квартальные показатели и попросил сократить отчёт. ', 10_000),
};

const counted = new WeakMap();
const tokensOf = ({ messages, tools }) =>
  [...messages, ...tools].reduce((sum, item) => {
    if (!counted.has(item))
      counted.set(item, countTokens(item.content ?? '') + countTokens(JSON.stringify({ ...item, content: '' })));
    return sum + counted.get(item);
  }, 0);
const isExtension = (before, after) => before.messages.every((message, index) => message === after.messages[index]);

test.each(Object.entries(TEXTS))(
  'the estimate for %s is at or above the real count, and below 2.5 times it',
  (_kind, text) => {
    const ratio = estimateTokens(text) / countTokens(text);
    expect(ratio).toBeGreaterThanOrEqual(1);
    expect(ratio).toBeLessThan(2.5);
  },
);

test('500 steps with 20 KB results stay under 32,000 tokens, with valid histories and the task in view', async () => {
  const texts = [TEXTS.prose, TEXTS.json, TEXTS.code];
  const model = scriptedModel(() =>
    model.requests.length <= 500 ? calls(['load', { n: model.requests.length }]) : 'ok',
  );
  const toolkits = [tool('load', ({ n }) => texts[n % 3])];
  const agent = createAgent({
    model,
    toolkits,
    systemPrompt: 'Work.',
    contextBudget: 32_000,
    maxSteps: 501,
    threads: new InMemoryThreads(),
  });
  await agent.invoke('The task', { threadId: 't' });

  model.requests.forEach((request, step) => {
    expect(tokensOf(request)).toBeLessThanOrEqual(32_000);
    if (step % 10 === 0) expectValidHistory(request.messages);
    expect(request.messages.slice(0, 3).map(({ content }) => content)).toEqual(
      expect.arrayContaining(['Work.', 'The task']),
    );
    if (step > 0) expect(request.messages.at(-1).content).toBe(texts[step % 3]);
  });
  expect(contentsOf((await agent.threads.read('t')).messages).map(({ length }) => length)).toEqual(
    Array(500).fill(20_000),
  );
});

test('old results are cleared before anything is dropped, in rare steps', async () => {
  const model = scriptedModel(() => (model.requests.length <= 60 ? calls('load') : 'ok'));
  await createAgent({
    model,
    toolkits: [tool('load', () => TEXTS.prose.slice(0, 4000))],
    contextBudget: 32_000,
    maxSteps: 99,
  }).invoke('Go');
  const breaks = model.requests.filter((request, step) => step > 0 && !isExtension(model.requests[step - 1], request));
  expect(breaks.length).toBeGreaterThan(0);
  expect(breaks.length).toBeLessThan(6);
  const last = model.requests.at(-1);
  expect(last.messages).toHaveLength(121);
  expect(last.messages[2].content).toMatch('Result cleared to save space. To read or search it, call read_result');
  expect(last.tools.at(-1).name).toBe('read_result');
});

test('whole turns are dropped or summarised, and a reopened thread shows the same window', async () => {
  const summarize = scriptedModel(() => ({ text: `Summary ${summarize.requests.length}.`, usage: { inputTokens: 7 } }));
  const model = scriptedModel(() => TEXTS.prose.slice(0, 1000));
  const agent = createAgent({ model, contextBudget: { maxTokens: 4000, summarize }, threads: new InMemoryThreads() });
  let inputTokens = 0;
  for (let turn = 0; turn < 30; turn++)
    inputTokens += (await agent.invoke(`Question ${turn}`, { threadId: 't' })).usage.inputTokens;

  const count = summarize.requests.length;
  expect(count).toBeGreaterThan(1);
  expect(count).toBeLessThan(6);
  expect(inputTokens).toBe(7 * count);
  expect(summarize.requests[1].messages[1].content).toMatch(/^Earlier summary: Summary 1.\nuser: Question/);
  expect(
    model.requests
      .at(-1)
      .messages.slice(0, 2)
      .map(({ content }) => content),
  ).toEqual([expect.stringMatching(`Summary ${count}.`), expect.stringMatching('^Question')]);
  for (const request of [...model.requests, ...summarize.requests]) expect(tokensOf(request)).toBeLessThanOrEqual(4000);
  expect((await agent.threads.read('t')).messages).toHaveLength(60);
});

test('a round larger than the budget is cut to previews', async () => {
  const model = scriptedModel([calls(...Array(20).fill('load')), 'ok']);
  await createAgent({ model, toolkits: [tool('load', () => TEXTS.json)], contextBudget: 8000 }).invoke('Go');
  expect(tokensOf(model.requests[1])).toBeLessThanOrEqual(8000);
  expect(contentsOf(model.requests[1].messages)).toEqual(
    Array(20).fill(expect.stringMatching(/^\{"id":0[^]*Truncated/)),
  );
});

test('a message that cannot fit is refused, and the thread goes on without it', async () => {
  const agent = createAgent({ model: scriptedModel(['ok']), contextBudget: 1000, threads: new InMemoryThreads() });
  await expect(agent.invoke(TEXTS.prose, { threadId: 't' })).rejects.toThrow('pass the contextBudget of 1000');
  expect((await agent.invoke('Short', { threadId: 't' })).output).toBe('ok');
});
