import fc from 'fast-check';
import { StorageError, UsageError } from 'toolwright';
import { awkwardStrings } from './support/awkward-strings';
import { onEachBackEnd } from './support/back-ends';
import { clockPasses, until } from './support/waiting';

const keysOf = (items: { key: string }[]) => items.map((item) => item.key);

onEachBackEnd('A store', (open) => {
  it('gets what was put, replaces it, and deletes it', async () => {
    const { store } = await open();
    expect(await store.get(['users'], 'ada')).toBeNull();
    await store.put(['users'], 'ada', { age: 36 });
    const first = (await store.get(['users'], 'ada'))!;
    const times = { createdAt: expect.any(Date), updatedAt: first.createdAt };
    expect(first).toEqual({ namespace: ['users'], key: 'ada', value: { age: 36 }, ...times });
    expect(Math.abs(first.createdAt.getTime() - Date.now())).toBeLessThan(60_000);

    await clockPasses(1);
    await store.put(['users'], 'ada', null);
    const second = (await store.get(['users'], 'ada'))!;
    expect(second).toMatchObject({ value: null, createdAt: first.createdAt });
    expect(second.updatedAt.getTime()).toBeGreaterThan(first.updatedAt.getTime());

    await store.delete(['users'], 'ada');
    await store.delete(['users'], 'nobody');
    expect(await store.get(['users'], 'ada')).toBeNull();
  });

  it('copies values in and out', async () => {
    const { store } = await open();
    const value = { tags: ['a'] };
    const putting = store.put([], 'key', value);
    value.tags.push('in');
    await putting;
    (await store.get<typeof value>([], 'key'))!.value.tags.push('out');
    expect((await store.search([]))[0].value).toEqual({ tags: ['a'] });
  });

  it('keeps any string apart and unchanged, as a segment, a key, a field and a value', async () => {
    const { store } = await open();
    for (const text of awkwardStrings) {
      await store.put([text], text, { in: { [text]: text } });
      await store.put([], text, text);
    }
    for (const text of awkwardStrings) {
      const item = { namespace: [text], key: text, value: { in: { [text]: text } } };
      expect(await store.get([text], text)).toMatchObject(item);
      expect((await store.get([], text))!.value).toBe(text);
      expect(await store.search([text])).toMatchObject([item]);
      expect(await store.search([], { filter: { in: { $eq: { [text]: text } } } })).toMatchObject([item]);
      if (!text.startsWith('$')) expect(await store.search([], { filter: item.value })).toMatchObject([item]);
      expect(await store.listNamespaces({ prefix: [text] })).toEqual([[text]]);
    }
  });

  it('gives any JSON back with the same bytes', async () => {
    const { store } = await open();
    const property = fc.asyncProperty(fc.jsonValue({ stringUnit: 'binary' }), async (value) => {
      await store.put([], 'key', value);
      expect(JSON.stringify((await store.get([], 'key'))!.value)).toBe(JSON.stringify(value));
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  it('refuses a value that JSON would change, or that is too large, and keeps the old one', async () => {
    const { store } = await open();
    const circular: any = {};
    circular.self = circular;
    await store.put([], 'key', 'old');
    for (const value of [undefined, NaN, 1n, new Map(), [undefined], () => 1, circular, 'x'.repeat(2 ** 23)]) {
      await expect(store.put([], 'key', value)).rejects.toThrow(StorageError);
    }
    await expect(store.put([], 'key', { at: [new Date()] })).rejects.toThrow('value.at[0] is an instance of Date');
    expect((await store.get([], 'key'))!.value).toBe('old');
  });

  it('refuses a missing segment or key, and bad options', async () => {
    const { store } = await open();
    await expect(store.put(['users', undefined as any], 'key', 1)).rejects.toThrow('namespace[1] must be a string');
    await expect(store.get('users' as any, 'key')).rejects.toThrow('must be a list of strings');
    await expect(store.delete([], 7 as any)).rejects.toThrow('key must be a string');
    await expect(store.search([null as any])).rejects.toThrow(UsageError);
    for (const ttlMs of [0, -1, NaN]) await expect(store.put([], 'key', 1, { ttlMs })).rejects.toThrow('ttlMs');
    for (const limit of [-1, 1.5]) await expect(store.search([], { limit })).rejects.toThrow('limit');
  });

  it('matches namespaces by whole segments', async () => {
    const { store } = await open();
    const namespaces = [[], [''], ['acme'], ['acme', ''], ['acme', 'corp'], ['acme-corp'], ['acme.corp']];
    for (const namespace of [...namespaces].reverse()) await store.put(namespace, 'key', 'text');
    await store.put(['acme'], 'second', 'text');
    expect(await store.listNamespaces()).toEqual(namespaces);
    expect(await store.listNamespaces({ limit: 2, offset: 3 })).toEqual(namespaces.slice(3, 5));
    expect(await store.listNamespaces({ prefix: ['acme'] })).toEqual(namespaces.slice(2, 5));
    expect(await store.search(['acme'])).toHaveLength(4);
    expect(await store.search(['acme'], { query: 'text' })).toHaveLength(4);
    expect(await store.search(['acm'])).toEqual([]);
  });

  it('pages through namespaces that differ only past the length of its index, each once', async () => {
    const { store } = await open();
    const long = [...'abc'].map((end) => ['m'.repeat(1100) + end]);
    for (const namespace of [['a'], ...long, ['z']]) for (const key of 'wxyz') await store.put(namespace, key, 'text');
    const pages = await Promise.all([0, 2, 4].map((offset) => store.listNamespaces({ limit: 2, offset })));
    expect(pages.flat().sort()).toEqual([['a'], ...long, ['z']]);
    expect(await store.listNamespaces({ prefix: long[1] })).toEqual([long[1]]);
    expect(await store.search(long[1], { query: 'text' })).toHaveLength(4);
    expect(await store.listNamespaces({ limit: 0 })).toEqual([]);
  });

  it('pages in order of key, 100 at a time', async () => {
    const { store } = await open();
    const keys = [...Array.from({ length: 100 }, (_, index) => `k${index}`), 'K', 'k1 ', 'é', '😀', '\uffff'];
    await Promise.all(keys.map((key) => store.put(['list'], key, 1)));
    keys.sort();
    expect(keysOf(await store.search(['list']))).toEqual(keys.slice(0, 100));
    expect(keysOf(await store.search(['list'], { offset: 100, limit: 4 }))).toEqual(keys.slice(100, 104));
    expect(await store.search(['list'], { limit: 0 })).toEqual([]);
  });

  it('never shows an expired item, and takes the expiry from the latest put', async () => {
    const { store } = await open();
    await store.put(['kept'], 'renewed', 'note', { ttlMs: 50 });
    await store.put(['kept'], 'renewed', 'note');
    await store.put(['kept'], 'later', 'note', { ttlMs: 3_600_000 });
    await store.put(['gone'], 'key', 'note', { ttlMs: 50 });
    await until(async () => !(await store.get(['gone'], 'key')));
    expect(keysOf(await store.search([]))).toEqual(['later', 'renewed']);
    expect(keysOf(await store.search([], { query: 'note' }))).toEqual(['later', 'renewed']);
    expect(await store.listNamespaces()).toEqual([['kept']]);

    await store.put(['gone'], 'key', 'again');
    const item = (await store.get(['gone'], 'key'))!;
    expect(item.createdAt).toEqual(item.updatedAt);
  });
});
