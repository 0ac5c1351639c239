import { StorageError } from '../../errors';
import type { ThreadStatus } from '../../runtime/threads';
import type { Appended, RecordRow, Tenure } from '../threads/thread-table';

export type Parameter = string | number | null | string[];

/** The values of a statement's `$names`. `$now` is given by the back end: its clock, in milliseconds. */
export type Parameters = Record<string, Parameter>;

/** Adds a value to a statement's parameters, and gives its name. */
export type Bind = (value: Parameter) => string;

/** The SQL that differs between databases. */
export interface Dialect {
  /** Gives a row if the tables exist. */
  findTables: string;
  /** A query with a row for each string in a list, in a column named `value`. */
  each(list: string): string;
  /** The code of an item's field, which compares by its bytes, or null. */
  code(field: string): string;
  /** A query of `path`, `term` and `weight`, for each of the terms in each of the items that meet a condition. */
  hits(terms: string[], condition: string, bind: Bind): string;
  /** A condition: the field has one of the codes. For a database that has an index to answer it from. */
  hasCode?(field: string, codes: string[], bind: Bind): string;
}

/** A connection to a database. It fails only with `StorageError`, and holds no transaction open between calls. */
export interface Database {
  readonly dialect: Dialect;
  /** Runs one statement, which must be safe to send twice. */
  query<Row>(sql: string, parameters?: Parameters): Promise<Row[]>;
  /** Creates all the tables or none. */
  createTables(): Promise<void>;
  append(tenure: Tenure, records: RecordRow[], status: ThreadStatus): Promise<Appended>;
  close(): Promise<void>;
}

/** Replaces each `$name` by the mark and a number, and lists the names in that order. */
export function numberParameters(sql: string, mark: '$' | '?'): { text: string; names: string[] } {
  const names: string[] = [];
  const text = sql.replace(/\$([a-z]\w*)/g, (_, name: string) => mark + (names.indexOf(name) + 1 || names.push(name)));
  return { text, names };
}

export function codeOfError(error: unknown): string {
  return String((error as { code?: unknown })?.code ?? '');
}

/** The driver's error is not kept as the cause: it can hold the connection's password, and the rows. */
export function databaseFailure(database: string, error: unknown): StorageError {
  if (error instanceof StorageError) return error;
  const code = codeOfError(error);
  const message = (error as Error)?.message || 'no connection';
  return new StorageError(`${database} failed: ${message}${message.includes(code) ? '' : ` (${code})`}`);
}
