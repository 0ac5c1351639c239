import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onEachDatabase } from './support/back-ends';
import { outline, PURCHASE, shopAgent } from './support/shop';
import { clockPasses, until } from './support/waiting';

onEachDatabase('The tables', (create) => {
  it('are created once when many connections open at the same time', async () => {
    const database = await create();
    await Promise.all(Array.from({ length: 8 }, () => database.open()));
    expect(await database.sql('SELECT version FROM toolwright_format')).toEqual([{ version: 2 }]);
  });

  it('are refused when their format is newer', async () => {
    const database = await create();
    await (await database.open()).close();
    await database.sql('UPDATE toolwright_format SET version = 3');
    await expect(database.open()).rejects.toMatchObject({
      name: 'StorageError',
      message: 'The database has format 3, and this version of toolwright reads format 2. Upgrade toolwright.',
    });
  });

  it('open whole in format 1, and a run that waited in them goes on', async () => {
    const database = await create();
    await database.sql(readFileSync(join(__dirname, `fixtures/format-1.${database.kind.toLowerCase()}.sql`), 'utf8'));
    const storage = await database.open();
    const agent = shopAgent(storage);
    expect(await agent.threads.list()).toMatchObject([{ id: 'ada’s chat', status: 'approval' }]);
    const { messages } = await agent.resume('ada’s chat', { decisions: { refund: { approve: true } } });
    expect(outline(messages)).toEqual([...PURCHASE, 'refund', 'calls refund', 'result refund', 'Done: refund']);
    const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    expect(results).toEqual(['Charged a.', 'In stock.', 'Charged b.', 'Refunded.']);

    const value = { text: 'Runs marathons', stars: 5, by: { name: 'Ada\0' } };
    expect((await storage.store.get(['users', '50% off'], 'sport'))!.value).toEqual(value);
    const search = { query: 'running', filter: { stars: { $gt: 4 }, by: { $eq: value.by } } };
    expect(await storage.store.search(['users'], search)).toMatchObject([{ key: 'sport' }]);
    const embed = jest.fn(async () => [[0, 1]]);
    const [{ score }] = await (await database.open({ embed })).store.search(['users'], search);
    expect([score, embed.mock.calls.length]).toEqual([expect.closeTo(1 / Math.hypot(20, 1)), 1]);
  });

  it('lose the rows of expired items and of threads that were abandoned empty', async () => {
    const database = await create();
    const { store, threads } = await database.open({ leaseMs: 600_000 });
    await store.put([], 'kept', 'text', { ttlMs: 3_600_000 });
    await Promise.all(Array.from({ length: 210 }, (_, index) => store.put([], `k${index}`, 'text', { ttlMs: 1 })));
    await threads.acquire({ scope: [], id: 'empty' });
    await (await threads.acquire({ scope: [], id: 'kept' })).append([{ key: 'a' }], 'running');
    await database.sql('UPDATE toolwright_threads SET lease_until = 1');
    await clockPasses(2);
    await database.open();
    await until(async () => (await database.sql('SELECT id FROM toolwright_threads')).length === 1);
    expect(await database.sql('SELECT id FROM toolwright_threads')).toEqual([{ id: '"kept"' }]);
    expect(await database.sql('SELECT key FROM toolwright_items')).toEqual([{ key: '"kept"' }]);
  });
});
