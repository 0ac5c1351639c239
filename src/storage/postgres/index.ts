import { UsageError } from '../../errors';
import { requireOptional } from '../../errors/require-optional';
import type { DatabaseOptions } from '../options';
import { timeoutOf } from '../sql/calls';
import { openStorage } from '../sql/open-storage';
import type { Storage } from '../sql/open-storage';
import type { PostgresPool } from './pool';
import { PostgresDatabase } from './postgres-database';

export type { DatabaseOptions, PostgresPool, Storage };

/**
 * Opens a store and threads in PostgreSQL, and creates the tables if they are missing. Needs the package `pg`.
 * A URL gets a pool of 10 connections. A pool of your own is never ended, not even by `close`.
 *
 * @example const { store, threads, close } = await openPostgres('postgres://app@localhost/app');
 */
export async function openPostgres(urlOrPool: string | PostgresPool, options: DatabaseOptions = {}): Promise<Storage> {
  if (typeof urlOrPool === 'object' && typeof urlOrPool?.totalCount === 'number') {
    return openStorage(new PostgresDatabase(urlOrPool, options), options);
  }
  if (typeof urlOrPool !== 'string' || !/^\s*postgres(ql)?:\/\//i.test(urlOrPool)) {
    throw new UsageError('openPostgres needs a URL that starts with postgres://, or a Pool from the package pg.');
  }
  const { Pool } = requireOptional<typeof import('pg')>(() => require('pg'), 'toolwright/postgres', 'pg');
  const pool = new Pool({
    connectionString: urlOrPool.trim(),
    connectionTimeoutMillis: timeoutOf(options),
    keepAlive: true,
    allowExitOnIdle: true,
  });
  return openStorage(new PostgresDatabase(pool, options, () => pool.end()), options);
}
