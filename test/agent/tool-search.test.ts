import { createAgent, createTool, InMemoryThreads, scanToolkits } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { describeWithData, readJsonLines } from '../support/data';
import { contentsOf } from '../support/history';
import { calls, tool } from '../support/script';

const described = (name, description, options = {}) => tool(name, () => name, { description, ...options });
const fillers = Array.from({ length: 200 }, (_, index) => described(`filler_${index}`, `Pads shelf${index % 20}.`));
const toolkits = [
  ...fillers,
  described('getWeather', 'Forecasts for a city.'),
  described('refund_order', 'Pays money back.'),
  described('refund_everything', 'Pays all money back.', { enabled: ({ context }) => context.admin }),
  described('help', 'Explains.'),
];
const namesIn = ({ tools }) => tools.map(({ name }) => name);
const limited = (model) => ({ ...model, info: { provider: 'acme', model: 'm', maxTools: 32 } });

test('search ranks by stemmed words of names and descriptions', () => {
  const tools = scanToolkits(toolkits);
  expect(tools.search('What WEATHER is forecast?').map(({ name }) => name)).toEqual(['getWeather']);
  expect(tools.search('padding', { limit: 3 })).toHaveLength(3);
  expect(tools.search('')).toEqual([]);
});

test('the model gets pinned tools, matches and what it loads, for the rest of the thread, and nothing disabled', async () => {
  const model = scriptedModel([calls(['search_tools', { query: 'refunds' }]), calls('refund_order'), 'ok', 'ok']);
  const agent = createAgent({ model, toolkits, toolSearch: { pinned: ['help'] }, threads: new InMemoryThreads() });
  const { messages } = await agent.invoke('Weather?', { threadId: 't' });
  await agent.invoke('Thanks', { threadId: 't' });
  const loaded = ['search_tools', 'help', 'getWeather', 'refund_order'];
  expect(model.requests.map(namesIn)).toEqual([loaded.slice(0, 3), loaded, loaded, loaded]);
  expect(contentsOf(messages)).toEqual([
    'These tools are now loaded:\n- refund_order: Pays money back.',
    'refund_order',
  ]);
});

test("the oldest loaded tools make way at the provider's limit", async () => {
  const model = scriptedModel([
    ...Array.from({ length: 8 }, (_, shelf) => calls(['search_tools', { query: `shelf${shelf}` }])),
    'ok',
  ]);
  await createAgent({ model: limited(model), toolkits, toolSearch: true }).invoke('Hi');
  expect(namesIn(model.requests.at(-1))).toHaveLength(31);
  expect(namesIn(model.requests.at(-1))).toContain('filler_7');
});

test('with embed, it searches by meaning, and embeds the catalogue once', async () => {
  const embed = jest.fn(async (texts) => texts.map((text) => (/umbrella|Forecasts/.test(text) ? [1, 0] : [0, 1])));
  const model = scriptedModel(() => 'ok');
  const agent = createAgent({ model, toolkits, toolSearch: { embed, limit: 1 } });
  await agent.invoke('Do I need an umbrella?');
  await agent.invoke('An umbrella?');
  expect(model.requests.map(namesIn)).toEqual(Array(2).fill(['search_tools', 'getWeather']));
  expect(embed.mock.calls.flat(2)).toHaveLength(2 * toolkits.length + 2);
});

test("without it, a catalogue over the provider's limit fails at start-up", () => {
  expect(() => createAgent({ model: limited(scriptedModel([])), toolkits })).toThrow(
    /204 tools.*at most 32.*toolSearch/,
  );
});

describeWithData('on the BFCL catalogue', () => {
  const cases = readJsonLines('bfcl/cases.jsonl');
  const names = new Map();
  const portable = (name) => names.get(name);
  const byName = new Map();
  for (const { name: given, description, parameters: schema } of cases.flatMap(({ tools }) => tools)) {
    if (names.has(given)) continue;
    let name = given.replaceAll('.', '_');
    while (byName.has(name)) name += '_';
    names.set(given, name);
    byName.set(name, createTool({ name, description, schema, run() {} }));
  }

  test('every tool that a question needs is in its top 10 at least 95% of the time', () => {
    const tools = scanToolkits([...byName.values()]);
    const hits = cases.filter(({ question, calls: needed }) => {
      const found = tools.search(question).map(({ name }) => name);
      return needed.every(({ name }) => found.includes(portable(name)));
    });
    expect(byName.size).toBe(892);
    expect(hits.length / cases.length).toBeGreaterThanOrEqual(0.95);
  });

  test('the first request is at least 95% smaller than with all tools', async () => {
    const model = scriptedModel(() => 'ok');
    const agent = createAgent({ model, toolkits: [...byName.values()], toolSearch: true });
    for (const { question } of cases) await agent.invoke(question);
    const largest = Math.max(...model.requests.map(({ tools, messages }) => JSON.stringify([tools, messages]).length));
    expect(largest).toBeLessThan(0.05 * JSON.stringify(agent.tools.definitions()).length);
  });
});
