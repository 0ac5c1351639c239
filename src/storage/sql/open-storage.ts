import { DRAIN_MS } from '../../async/timer-limit';
import { checkOptions, DURATION } from '../../options/check-options';
import type { Rule } from '../../options/check-options';
import type { Store } from '../../runtime/store';
import type { Threads } from '../../runtime/threads';
import type { DatabaseOptions } from '../options';
import { TableStore } from '../store/table-store';
import { Leases } from '../threads/leases';
import { TableThreads } from '../threads/table-threads';
import { pause, SWEEP_MS } from '../time';
import type { Database } from './database';
import { prepareTables } from './format';
import type { TableSet } from './format';
import { addTitles } from './old-titles';
import { SqlItems } from './sql-items';
import { SqlThreads } from './sql-threads';

const PATIENCE: Rule = [(value) => value === 0 || DURATION[0](value), `0, or ${DURATION[1]}`];

/** An open database. Pass its `store` and `threads` to an agent. */
export interface Storage {
  store: Store;
  threads: Threads;
  /**
   * Refuses new runs, waits until those under way have recorded what their methods return, and disconnects.
   * @param options.timeoutMs How long it waits before it takes their threads from them. Default: 30,000.
   */
  close(options?: { timeoutMs?: number }): Promise<void>;
}

export async function openStorage(database: Database, options: DatabaseOptions): Promise<Storage> {
  const itemTable = new SqlItems(database);
  const threadTable = new SqlThreads(database);
  const leases = new Leases(threadTable, options);
  try {
    await prepareTables(database, tablesOf(database));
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
  // As a listener, as in `process.on('SIGTERM', close)`, it is called with anything at all.
  const close: Storage['close'] = async (given = {}) => {
    const timeoutMs = given?.timeoutMs ?? DRAIN_MS;
    checkOptions('close', { timeoutMs }, { timeoutMs: PATIENCE });
    clearInterval(sweeper);
    await leases.close(timeoutMs);
    await (closing ??= database.close());
  };
  const { locks } = leases;
  return {
    store: new TableStore(itemTable, options, locks),
    threads: new TableThreads(threadTable, leases, locks),
    close,
  };
}

function tablesOf({ dialect }: Database): TableSet {
  const [first, second] = dialect.formats;
  return {
    versionTable: 'toolwright_format',
    steps: [
      (transaction) => transaction.script(first),
      async (transaction) => {
        await transaction.script(second);
        await addTitles(transaction, dialect);
      },
    ],
  };
}

async function removeExpired(items: SqlItems, threads: SqlThreads): Promise<void> {
  while (await items.sweep()) await pause(10);
  await threads.sweep();
}
