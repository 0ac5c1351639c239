import { InMemoryStore } from 'toolwright';
import { MeaningIndex } from '../../src/search/meaning-index';
import { ToolIndex } from '../../src/search/tool-index';

const catalogue = (descriptions) =>
  Object.entries<string>(descriptions).map(([name, description]) => ({ name, description, parameters: {} }));
const names = (tools) => tools.map(({ name }) => name);

describe('a Chinese word of one character', () => {
  const texts = { pet: '用户养了一只猫，名字叫团子', allergy: '用户对花生过敏', trip: '我去过的城市', tea: '泡一杯茶' };
  test.each([
    ['猫', ['pet']],
    ['我的猫呢', ['pet']],
    ['请给我茶', ['tea']],
    ['过敏', ['allergy']],
    ['你的呢', []],
  ])('%s finds %j among tools and among stored items', async (query, found) => {
    const store = new InMemoryStore();
    for (const [key, text] of Object.entries(texts)) await store.put(['notes'], key, { text });
    expect(names(new ToolIndex(catalogue(texts)).rank(query))).toEqual(found);
    expect((await store.search(['notes'], { query })).map(({ key }) => key)).toEqual(found);
  });
});

describe('by meaning and words', () => {
  const tools = catalogue({
    forecast: 'Rain or sun.',
    refund: 'Pays back.',
    ticket_zx9: 'Opens one.',
    help: 'Explains.',
  });
  const topics = (text) => [+/umbrella|Rain/.test(text), +/money|Pays/.test(text)];

  // The second model's similarities all lie close to 1.
  test.each([0.1, 30])('each finds what the other cannot, whatever the scale of the model (%d)', async (shared) => {
    const index = new MeaningIndex(tools, async (texts) => texts.map((text) => [...topics(text), shared]));
    expect(names(await index.rank('Explain: do I need an umbrella'))[0]).toBe('forecast');
    expect(names(await index.rank('zx9'))[0]).toBe('ticket_zx9');
    expect(
      names(await index.rank('Do I need an umbrella? I want my money.'))
        .slice(0, 2)
        .sort(),
    ).toEqual(['forecast', 'refund']);
  });

  test('a tool is embedded as its name in words, and as that with its description and parameters', async () => {
    const embed = jest.fn(async (texts) => texts.map(topics));
    const parameters = { properties: { orderId: { description: 'Which.' }, dry_run: {} } };
    await new MeaningIndex([{ name: 'shop_refundOrder', description: 'Pays back.', parameters }], embed).rank('money');
    expect(embed.mock.calls.flat(2)).toEqual([
      'shop refund Order',
      'shop refund Order: Pays back. order Id, dry run',
      'money',
    ]);
  });

  test('a name alone can be what is alike', async () => {
    const embed = (texts) => texts.map((text) => (['money', 'refund'].includes(text) ? [1, 0] : [0, 1]));
    expect(names(await new MeaningIndex(tools, embed).rank('money'))[0]).toBe('refund');
  });

  test('the whole query decides between tools that its sentences fit nearly alike', () => {
    // The whole query's own vote goes to the forecast, and the sentence leans a little to the ticket.
    const whole = [9, 0, 0, 2];
    const sentence = [0, 0, 5.1, 5];
    const ranked = new ToolIndex(tools).rankParts(['whole', 'sentence'], [whole, sentence]);
    expect(names(ranked)).toEqual(['forecast', 'help', 'ticket_zx9', 'refund']);
  });

  test('a failure to embed the catalogue is not remembered', async () => {
    const embed = jest.fn(async (texts) => texts.map(topics)).mockRejectedValueOnce(new Error('Busy.'));
    const index = new MeaningIndex(tools, embed);
    await expect(index.rank('money')).rejects.toThrow('Busy.');
    expect(names(await index.rank('money'))[0]).toBe('refund');
  });

  test.each([() => [], (texts) => texts.map(() => [NaN]), () => ({ data: [] })])('wrong vectors are refused', (embed) =>
    expect(new MeaningIndex(tools, embed as any).rank('money')).rejects.toThrow('one list of finite numbers'),
  );
});
