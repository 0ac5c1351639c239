import type { Store } from '../../runtime/store';
import type { Threads } from '../../runtime/threads';
import type { DatabaseOptions } from '../options';
import { TableStore } from '../store/table-store';
import { TableThreads } from '../threads/table-threads';
import { pause, SWEEP_MS } from '../time';
import type { Database } from './database';
import { prepareTables } from './format';
import { SqlItems } from './sql-items';
import { SqlThreads } from './sql-threads';

/** An open database. Pass its `store` and `threads` to an agent. */
export interface Storage {
  store: Store;
  threads: Threads;
  /** Releases the threads that it holds, finishes the statements under way, and disconnects. Later calls fail. */
  close(): Promise<void>;
}

export async function openStorage(database: Database, options: DatabaseOptions): Promise<Storage> {
  const itemTable = new SqlItems(database);
  const threadTable = new SqlThreads(database);
  const threads = new TableThreads(threadTable, options);
  try {
    await prepareTables(database);
  } catch (error) {
    await database.close();
    throw error;
  }

  // What a failed sweep leaves is seen by nobody, and the next one removes it.
  let sweeping: Promise<void> | undefined;
  const sweep = (): void => {
    sweeping ??= removeExpired(itemTable, threadTable)
      .catch(() => {})
      .finally(() => (sweeping = undefined));
  };
  const sweeper = setInterval(sweep, SWEEP_MS).unref();
  sweep();

  let closing: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    clearInterval(sweeper);
    await TableThreads.close(threads);
    await database.close();
  };
  return { store: new TableStore(itemTable, options), threads, close: () => (closing ??= close()) };
}

async function removeExpired(items: SqlItems, threads: SqlThreads): Promise<void> {
  while (await items.sweep()) await pause(10);
  await threads.sweep();
}
