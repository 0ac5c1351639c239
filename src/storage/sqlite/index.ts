import { resolve } from 'node:path';
import { UsageError } from '../../errors';
import { requireOptional } from '../../errors/require-optional';
import { checkOptions } from '../../options/check-options';
import { DATABASE_RULES } from '../options';
import type { DatabaseOptions } from '../options';
import { openStorage } from '../sql/open-storage';
import type { Storage } from '../sql/open-storage';
import { SqliteDatabase } from './sqlite-database';

export type { DatabaseOptions, Storage };

/**
 * Opens a store and threads in a SQLite file, which the processes of one machine may share.
 * The file, its folder and its tables are created if they are missing. Needs the package `libsql`.
 *
 * @example const { store, threads, close } = await openSqlite('data/agent.db');
 */
export async function openSqlite(path: string, options: DatabaseOptions = {}): Promise<Storage> {
  if (typeof path !== 'string' || !/^(?![a-z]{2,}:\/\/|file:)[^\0]+$/i.test(path)) {
    throw new UsageError("openSqlite needs the path of a file, such as 'data/agent.db', or ':memory:'.");
  }
  checkOptions('openSqlite', options, DATABASE_RULES);
  const driver = requireOptional<typeof import('libsql')>(() => require('libsql'), 'toolwright/sqlite', 'libsql');
  return openStorage(new SqliteDatabase(driver, path === ':memory:' ? path : resolve(path), options), options);
}
