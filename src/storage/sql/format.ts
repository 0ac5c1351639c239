import { StorageError } from '../../errors';
import type { Database, Queries, Transaction } from './database';

/** Tables that share one number for their format. */
export interface TableSet {
  /** The table that holds the number. */
  versionTable: string;
  /** For each format from 1, what leads to it from the one before. */
  steps: ((transaction: Transaction) => Promise<void>)[];
  /** See `Database.migrate`. */
  remedy?: string;
}

/** Creates the tables or brings them to the latest format, in one transaction. Those of a newer one are refused. */
export async function prepareTables(database: Database, { versionTable, steps, remedy }: TableSet): Promise<void> {
  const versionIn = async (queries: Queries): Promise<number> => {
    if ((await queries.query(database.findTable, { name: versionTable })).length === 0) return 0;
    const [row] = await queries.query<{ version: number }>(`SELECT version FROM ${versionTable}`);
    if (row?.version >= 1 && row.version <= steps.length) return row.version;
    throw new StorageError(
      row?.version > steps.length
        ? `The database has format ${row.version}, and this version of toolwright reads format ${steps.length}. Upgrade toolwright.`
        : `The table ${versionTable} holds no known version. Restore the database from a backup.`,
    );
  };
  if ((await versionIn(database)) === steps.length) return;
  await database.migrate(async (transaction) => {
    // Another process may have done the work while this one waited for its turn.
    const missing = steps.slice(await versionIn(transaction));
    for (const step of missing) await step(transaction);
    if (missing.length > 0) await transaction.script(`UPDATE ${versionTable} SET version = ${steps.length}`);
  }, remedy);
}
