import { UsageError } from '../../errors';
import { checkOptions } from '../../options/check-options';
import { DATABASE_RULES } from '../options';
import type { DatabaseOptions } from '../options';
import { openStorage } from '../sql/open-storage';
import type { Storage } from '../sql/open-storage';
import { POOL_OR_URL } from './pool';
import type { PostgresPool } from './pool';
import { PostgresDatabase } from './postgres-database';
import type { PostgresOptions } from './postgres-database';
import { SCHEMA_NAME, SCHEMAS } from './schema';

export type { DatabaseOptions, PostgresOptions, PostgresPool, Storage };

/**
 * Opens a store and threads in PostgreSQL, and creates or upgrades the tables. Needs the package `pg`.
 * A URL gets a pool of 10 connections. A pool of your own is never ended, not even by `close`.
 *
 * @example const { store, threads, close } = await openPostgres('postgres://app@localhost/app');
 */
export async function openPostgres(urlOrPool: string | PostgresPool, options: PostgresOptions = {}): Promise<Storage> {
  const [isValid, expected] = POOL_OR_URL;
  if (!isValid(urlOrPool)) throw new UsageError(`openPostgres needs ${expected}.`);
  checkOptions('openPostgres', options, { ...DATABASE_RULES, schema: SCHEMA_NAME });
  const database = await PostgresDatabase.connect(urlOrPool, options);
  const storage = await openStorage(database, options);
  SCHEMAS.set(storage.threads, database.schema);
  return storage;
}
