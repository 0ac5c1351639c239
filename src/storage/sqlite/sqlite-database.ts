import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type Libsql from 'libsql';
import { StorageError } from '../../errors';
import { DEFAULT_TIMEOUT_MS } from '../options';
import type { DatabaseOptions } from '../options';
import { Calls } from '../sql/calls';
import { CACHED_STATEMENTS, codeOfError, numberParameters } from '../sql/database';
import type { Database, Parameters, Transaction } from '../sql/database';
import { EXTEND_THREAD } from '../sql/sql-threads';
import type { Appended, Batch, Holder, LeaseRow } from '../threads/thread-table';
import { now, pause } from '../time';
import { sqliteDialect } from './dialect';

const LONGEST_PAUSE_MS = 20;
const INSERT_RECORD = 'INSERT INTO toolwright_records VALUES ($thread, $position, $key, $body)';

export class SqliteDatabase implements Database {
  readonly dialect = sqliteDialect;
  readonly findTable = 'SELECT 1 FROM sqlite_schema WHERE name = $name';
  private readonly calls = new Calls('SQLite');
  private readonly timeoutMs: number;
  private readonly statements = new Map<string, { statement: Libsql.Statement; names: string[] }>();
  private connection?: Libsql.Database;

  constructor(
    private readonly driver: typeof Libsql,
    private readonly path: string,
    options: DatabaseOptions,
  ) {
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  query<Row>(sql: string, parameters: Parameters = {}): Promise<Row[]> {
    const execute = (): Row[] => this.execute(sql, parameters);
    // A prepared write that meets a busy file stays open in libsql, and blocks later commits. A BEGIN does not.
    return this.whenFree(/^(SELECT|WITH)/.test(sql) ? execute : () => this.inTransaction(execute));
  }

  /** Nothing else uses the connection until the storage is open. */
  async migrate(work: (transaction: Transaction) => Promise<void>): Promise<void> {
    await this.whenFree(() => void this.connect().exec('BEGIN IMMEDIATE'));
    const connection = this.connect();
    await this.calls.run(async () => {
      try {
        await work({
          query: async (sql, parameters = {}) => this.execute(sql, parameters),
          script: async (sql) => void connection.exec(sql),
        });
        connection.exec('COMMIT');
      } finally {
        if (connection.inTransaction) connection.exec('ROLLBACK');
      }
    });
  }

  append(holder: Holder, { records, ...changes }: Batch): Promise<Appended> {
    const count = records.length;
    const write = (): Appended => {
      const [thread] = this.execute<LeaseRow & { number: number; length: number }>(EXTEND_THREAD, {
        ...holder,
        ...changes,
        count,
      });
      if (!thread) return 'lease lost';
      for (const [index, record] of records.entries()) {
        this.execute(INSERT_RECORD, { ...record, thread: thread.number, position: thread.length - count + index });
      }
      return thread;
    };
    return this.whenFree(() => {
      try {
        return this.inTransaction(write);
      } catch (error) {
        if (codeOfError(error) === 'SQLITE_CONSTRAINT_UNIQUE') return 'key taken';
        throw error;
      }
    });
  }

  async close(): Promise<void> {
    await this.calls.close();
    try {
      // libsql closes the file only once its statements are collected, which would leave the latest writes in the log.
      this.connection?.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    } catch {
      // They are safe there, and the next connection reads them.
    }
    this.statements.clear();
    this.connection?.close();
    this.connection = undefined;
  }

  /** SQLite's own wait for a busy file would block the event loop, so it is switched off and done here. */
  private whenFree<Result>(work: () => Result): Promise<Result> {
    return this.calls.run(async () => {
      const { timeoutMs } = this;
      const deadline = performance.now() + timeoutMs;
      for (let attempt = 1; ; attempt++) {
        try {
          // The turn of the event loop keeps a long series of calls from starving timers, such as those of leases.
          return await setImmediate(work());
        } catch (error) {
          if (!codeOfError(error).startsWith('SQLITE_BUSY')) throw error;
          if (performance.now() > deadline) {
            throw new StorageError(`SQLite failed: another connection kept the file locked for ${timeoutMs} ms.`);
          }
        }
        await pause(Math.min(attempt, LONGEST_PAUSE_MS));
      }
    });
  }

  private connect(): Libsql.Database {
    if (this.connection) return this.connection;
    mkdirSync(dirname(this.path), { recursive: true });
    const connection = new this.driver(this.path, { timeout: 0 });
    try {
      connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON');
    } catch (error) {
      connection.close();
      throw error;
    }
    return (this.connection = connection);
  }

  /** The work is synchronous, so the file is locked only while it really writes. */
  private inTransaction<Result>(work: () => Result): Result {
    const connection = this.connect();
    connection.exec('BEGIN IMMEDIATE');
    try {
      const result = work();
      connection.exec('COMMIT');
      return result;
    } finally {
      if (connection.inTransaction) connection.exec('ROLLBACK');
    }
  }

  private execute<Row>(sql: string, parameters: Parameters): Row[] {
    let prepared = this.statements.get(sql);
    if (!prepared) {
      const { text, names } = numberParameters(sql, '?');
      prepared = { statement: this.connect().prepare(text), names };
      if (this.statements.size >= CACHED_STATEMENTS) this.statements.clear();
      this.statements.set(sql, prepared);
    }
    const values = prepared.names.map((name) => (name === 'now' ? now() : parameters[name]));
    return prepared.statement.all(
      values.map((value) => (Array.isArray(value) ? JSON.stringify(value) : value)),
    ) as Row[];
  }
}
