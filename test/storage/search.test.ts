import fc from 'fast-check';
import { UsageError } from 'toolwright';
import { InMemoryStore } from 'toolwright';
import { awkwardStrings } from './support/awkward-strings';
import { onEachBackEnd, onEachDatabase } from './support/back-ends';

/** Counts words about animals and about money: a stand-in for a model. */
const embed = async (texts: string[]) =>
  texts.map((text) => [/cat|dog|pet/g, /bank|cash|money/g].map((topic) => text.match(topic)?.length ?? 0));

onEachBackEnd('Search', (open) => {
  async function storeWith(values: Record<string, unknown>, options?: { embed: typeof embed }) {
    const { store } = await open(options);
    await Promise.all(Object.entries(values).map(([key, value]) => store.put(['notes'], key, value)));
    const find = async (search: object) => (await store.search(['notes'], search)).map((item) => item.key).join(' ');
    return { store, find };
  }

  it('filters by equality, operators and nested fields, without mixing types', async () => {
    const { find } = await storeWith({
      a: { stars: 5, day: '2026-01-31', tags: ['x', 'y'], by: { name: 'Ada', age: 36 }, done: true },
      b: { stars: 4, day: '2026-02-01', tags: ['y', 'x'], 'by.name': 'Ada', done: false },
      c: { stars: '5', day: null, by: {}, done: 1 },
      d: 'not an object',
    });
    const cases: [object, string][] = [
      [{}, 'a b c d'],
      [{ stars: 5 }, 'a'],
      [{ stars: '5' }, 'c'],
      [{ done: true }, 'a'],
      [{ day: null }, 'c'],
      [{ stars: 4, done: true }, ''],
      [{ stars: { $ne: 5 } }, 'b c d'],
      [{ stars: { $gt: 4 } }, 'a'],
      [{ stars: { $gte: 4, $lt: 5 } }, 'b'],
      [{ stars: { $lte: 5 } }, 'a b'],
      [{ day: { $gte: '2026-02' } }, 'b'],
      [{ day: { $lte: '2026-01-31' } }, 'a'],
      [{ stars: { $in: [4, '5'] } }, 'b c'],
      [{ stars: { $in: [] } }, ''],
      [{ stars: { $nin: [4, 5] } }, 'c d'],
      [{ stars: { $nin: [] } }, 'a b c d'],
      [{ day: { $exists: true } }, 'a b c'],
      [{ by: { $exists: false } }, 'b d'],
      [{ tags: ['x', 'y'] }, 'a'],
      [{ by: { name: 'Ada' } }, 'a'],
      [{ 'by.name': 'Ada' }, 'b'],
      [{ by: { age: { $gt: 30 } } }, 'a'],
      [{ by: { $eq: { name: 'Ada' } } }, ''],
      [{ by: { $eq: { age: 36, name: 'Ada' } } }, 'a'],
      [{ by: {} }, 'c'],
    ];
    for (const [filter, keys] of cases) expect([filter, await find({ filter })]).toEqual([filter, keys]);
    expect(await find({ filter: { stars: { $ne: 5 } }, offset: 1, limit: 1 })).toBe('c');
  });

  it('compares numbers and strings as JavaScript does', async () => {
    const numbers = fc.sample(fc.double({ noNaN: true, noDefaultInfinity: true }), { seed: 1, numRuns: 15 });
    const values = [...numbers, 0, -0, -1, 9, 10, ...awkwardStrings.filter((text) => text.length < 100)];
    const { store } = await storeWith(Object.fromEntries(values.map((value, index) => [index, { value }])));
    for (const bound of values) {
      const found = await store.search([], { filter: { value: { $gt: bound } } });
      const expected = [...values.keys()].filter((at) => typeof values[at] === typeof bound && values[at] > bound);
      expect(found.map((item) => item.key)).toEqual(expected.map(String).sort());
    }
  });

  it('refuses a filter that it cannot apply, instead of finding too much', async () => {
    const { find } = await storeWith({ a: { owner: 'ada' } });
    await expect(find({ filter: { owner: undefined } })).rejects.toThrow('filter.owner is undefined');
    await expect(find({ filter: { owner: { $like: 'a' } } })).rejects.toThrow('filter.owner.$like is not an operator');
    for (const filter of [[], { $or: [] }, { at: new Date() }, { a: { $in: 1 } }, { a: { $gt: null } }]) {
      await expect(find({ filter })).rejects.toThrow(UsageError);
    }
  });

  it('finds words in any form, at any depth, and in scripts without spaces', async () => {
    const { find } = await storeWith({
      sport: { hobbies: [{ text: 'She RUNS marathons' }] },
      food: 'Crème brûlée at the café',
      code: { text: 'uses GitHub and snake_case', order: 4711 },
      trip: '我的猫住在东京',
      city: 'Живёт в Москве',
      odd: 'constructor\0after',
    });
    const cases = { running: 'sport', CAFE: 'food', github: 'code', snake: 'code', 4711: 'code', 东京: 'trip' };
    for (const [query, key] of Object.entries({ ...cases, 猫: 'trip', москве: 'city', constructor: 'odd' })) {
      expect([query, await find({ query })]).toEqual([query, key]);
    }
    expect(await find({ query: 'hobbies zebra' })).toBe('');
  });

  it('ranks more and rarer words first, with filters and paging', async () => {
    const { store, find } = await storeWith({
      a: { text: 'green coat', worn: true },
      b: { text: 'green door', worn: false },
      c: { text: 'black tea', worn: false },
      d: { text: 'green tea', worn: false },
      e: { text: 'red wine', worn: false },
    });
    expect(await find({ query: 'green tea' })).toBe('d c a b');
    expect(await find({ query: 'green tea', filter: { worn: false }, offset: 1, limit: 5 })).toBe('b c');
    const found = await store.search(['notes'], { query: 'green tea' });
    expect(found[0].score).toBeGreaterThan(found[1].score!);
    await store.put(['other'], 'key', 'green green tea');
    expect(await store.search(['notes'], { query: 'green tea' })).toEqual(found);
  });

  it('forgets the words of a replaced or deleted value', async () => {
    const { store, find } = await storeWith({ a: 'apple', b: 'apple' });
    await store.put(['notes'], 'a', 'pear');
    await store.delete(['notes'], 'b');
    await store.put(['notes'], 'c', {});
    expect([await find({ query: 'apple' }), await find({ query: 'pear' })]).toEqual(['', 'a']);
  });

  it('never reads a query as syntax', async () => {
    const { find } = await storeWith({ a: 'tea', b: 'coffee' });
    for (const query of ['"tea', '-tea', 'NOT tea', 'tea AND', 'tea:* & !(', 'NEAR(tea', "tea'--", 'x:tea\0']) {
      expect(await find({ query })).toBe('a');
    }
    for (const query of awkwardStrings) expect(await find({ query })).toBe(query.trim() ? '' : 'a b');
    const words = (length: number) => Array.from({ length }, (_, index) => index).join(' ');
    expect(await find({ query: `tea ${words(999)}` })).toBe('a');
    await expect(find({ query: words(1001) })).rejects.toThrow('1000 different words');
  });

  it('searches by meaning when it can embed, over any number of items', async () => {
    const filler = Object.fromEntries(Array.from({ length: 220 }, (_, index) => [`f${index}`, 'bank']));
    const { store, find } = await storeWith(
      { ...filler, a: { text: 'dog cash', old: true }, z: { text: 'my cat' }, empty: { flag: true } },
      { embed },
    );
    expect(await find({ query: 'pet', limit: 2 })).toBe('z a');
    expect(await find({ query: 'pet', limit: 1, offset: 1 })).toBe('a');
    expect(await find({ query: 'pet', filter: { old: true } })).toBe('a');
    expect((await store.search([], { query: 'pet' }))[1].score).toBeCloseTo(Math.SQRT1_2);
  });

  it('stores nothing when embed gives no usable vector', async () => {
    for (const vectors of [[], [[]], [[NaN]]]) {
      const { store } = await open({ embed: async () => vectors });
      await expect(store.put([], 'key', 'text')).rejects.toThrow('embed must give');
      expect(await store.get([], 'key')).toBeNull();
    }
  });
});

onEachDatabase('Search', (create) => {
  it('gives the very scores that the in-memory store gives', async () => {
    const words = fc.array(fc.constantFrom('tea', 'green', 'cups', 'hot', '42', 'thé', '緑茶'), { maxLength: 12 });
    const texts = fc.sample(words, { seed: 1, numRuns: 40 }).map((list) => list.join(' '));
    const [actual, expected] = await Promise.all(
      [(await (await create()).open()).store, new InMemoryStore()].map(async (store) => {
        for (const [index, text] of texts.entries()) await store.put([], String(index), text);
        const results = await Promise.all(texts.map((query) => store.search([], { query })));
        return results.map((items) => items.map(({ key, score }) => [key, score]));
      }),
    );
    expect(actual).toEqual(expected);
  });

  it('embeds, once, the items that were put without this model', async () => {
    const database = await create();
    await (await database.open()).store.put([], 'plain', 'cat');
    await (await database.open({ embed: async () => [[1, 2, 3]] })).store.put([], 'other model', 'cash');
    const counted = jest.fn(embed);
    const { store } = await database.open({ embed: counted });
    expect(await store.search([], { query: 'pet' })).toMatchObject([{ key: 'plain', score: 1 }, { score: 0 }]);
    await store.search([], { query: 'money' });
    expect(counted.mock.calls).toEqual([[['pet']], [['cash', 'cat']], [['money']]]);
  });
});
