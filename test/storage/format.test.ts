import { onEachDatabase } from './support/back-ends';
import { sleep, until } from './support/waiting';

onEachDatabase('The tables', (create) => {
  it('are created once when many connections open at the same time', async () => {
    const database = await create();
    await Promise.all(Array.from({ length: 8 }, () => database.open()));
    expect(await database.sql('SELECT version FROM toolwright_format')).toEqual([{ version: 1 }]);
  });

  it('are refused when their format is newer', async () => {
    const database = await create();
    await (await database.open()).close();
    await database.sql('UPDATE toolwright_format SET version = 2');
    await expect(database.open()).rejects.toMatchObject({
      name: 'StorageError',
      message: 'The database has format 2, and this version of toolwright reads format 1. Upgrade toolwright.',
    });
  });

  it('lose the rows of expired items and of threads that were abandoned empty', async () => {
    const database = await create();
    const { store, threads } = await database.open({ leaseMs: 600_000 });
    await store.put([], 'kept', 'text', { ttlMs: 3_600_000 });
    await Promise.all(Array.from({ length: 210 }, (_, index) => store.put([], `k${index}`, 'text', { ttlMs: 1 })));
    await threads.acquire({ scope: [], id: 'empty' });
    await (await threads.acquire({ scope: [], id: 'kept' })).append([{ key: 'a' }], 'running');
    await database.sql('UPDATE toolwright_threads SET lease_until = 1');
    await sleep(2);
    await database.open();
    await until(async () => (await database.sql('SELECT id FROM toolwright_threads')).length === 1);
    expect(await database.sql('SELECT id FROM toolwright_threads')).toEqual([{ id: '"kept"' }]);
    expect(await database.sql('SELECT key FROM toolwright_items')).toEqual([{ key: '"kept"' }]);
  });
});
