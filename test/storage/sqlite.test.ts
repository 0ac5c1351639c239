import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Libsql from 'libsql';
import { openSqlite } from 'toolwright/sqlite';
import { StorageError, UsageError } from 'toolwright';
import { afterTest, opener, sqliteDatabase, temporaryFolder } from './support/back-ends';
import { clockPasses, track } from './support/waiting';

function lock(path: string) {
  const connection = new Libsql(path);
  afterTest(() => connection.close());
  connection.exec('BEGIN IMMEDIATE');
  return () => connection.exec('COMMIT');
}

describe('SQLite', () => {
  it('creates missing folders, and also opens a database in memory', async () => {
    for (const path of [join(temporaryFolder(), 'new folder', 'é?%.db'), ':memory:']) {
      const { store } = await opener(path)();
      await store.put([], 'key', 1);
      expect(await store.get([], 'key')).toMatchObject({ value: 1 });
    }
  });

  it('refuses a missing path, a folder, and a file that is no database, which it leaves alone', async () => {
    for (const path of ['', undefined, 'file:a.db']) await expect(openSqlite(path as any)).rejects.toThrow(UsageError);
    const folder = temporaryFolder();
    await expect(openSqlite(folder)).rejects.toThrow(StorageError);
    const notes = 'These are my notes.\n'.repeat(50);
    writeFileSync(join(folder, 'notes'), notes);
    await expect(openSqlite(join(folder, 'notes'))).rejects.toThrow('file is not a database');
    expect(readFileSync(join(folder, 'notes'), 'utf8')).toBe(notes);
  });

  it('waits for a busy file without blocking the event loop or reads', async () => {
    const { location, open } = await sqliteDatabase();
    const { store } = await open();
    const unlock = lock(location);
    const putting = track(store.put([], 'key', 1));
    await clockPasses(20);
    expect([await store.get([], 'key'), putting.isSettled]).toEqual([null, false]);
    unlock();
    await putting;
    expect(await store.get([], 'key')).toMatchObject({ value: 1 });
  });

  it('lets timers run during a long series of calls', async () => {
    const { store } = await opener(':memory:')();
    let hasFired = false;
    setTimeout(() => (hasFired = true));
    for (let call = 0; call < 5000 && !hasFired; call++) await store.get([], 'key');
    expect(hasFired).toBe(true);
  });

  it('gives up on a file that stays locked, and works again afterwards', async () => {
    const { location, open } = await sqliteDatabase();
    const { store } = await open({ timeoutMs: 100 });
    const unlock = lock(location);
    await expect(store.put([], 'a', 1)).rejects.toThrow('kept the file locked for 100 ms');
    unlock();
    await store.put([], 'b', 2);
    expect(await (await open()).store.search([])).toMatchObject([{ key: 'b' }]);
  });

  it('has everything in the one file after close, so that a copy of it is whole', async () => {
    const { location, open } = await sqliteDatabase();
    const { store, close } = await open();
    await store.put([], 'key', 1);
    await close();
    const copy = join(temporaryFolder(), 'copy.db');
    writeFileSync(copy, readFileSync(location));
    expect(await (await opener(copy)()).store.get([], 'key')).toMatchObject({ value: 1 });
  });
});
