import { StorageError } from '../../errors';
import type { Appended, Batch, Holder } from '../threads/thread-table';

/** A search's SQL depends on its filter, so there is no end of statements. */
export const CACHED_STATEMENTS = 200;

type Parameter = string | number | null | string[];

/** The values of a statement's `$names`. `$now` is given by the back end: its clock, in milliseconds. */
export type Parameters = Record<string, Parameter>;

/** Adds a value to a statement's parameters, and gives its name. */
export type Bind = (value: Parameter) => string;

/** The SQL that differs between databases. */
export interface Dialect {
  /** For each format from 1, the statements that lead to it from the one before. */
  formats: string[];
  /** The function that gives the place of its second argument in its first, from 1, or 0. */
  find: string;
  /** A query with a row for each pair in a JSON list of pairs of strings, in columns named `first` and `second`. */
  pairs(json: string): string;
  /** A query with a row for each string in a list, in a column named `value`. */
  each(list: string): string;
  /** The code of an item's field, which compares by its bytes, or null. */
  code(field: string): string;
  /** A query of `path`, `term` and `weight`, for each of the terms in each of the items that meet a condition. */
  hits(search: { terms: string[]; pathStart: string; condition: string }, bind: Bind): string;
  /** A condition: the field has one of the codes. For a database that has an index to answer it from. */
  hasCode?(field: string, codes: string[], bind: Bind): string;
}

export interface Queries {
  /** Runs one statement, which must be safe to send twice. */
  query<Row>(sql: string, parameters?: Parameters): Promise<Row[]>;
}

export interface Transaction extends Queries {
  /** Runs several statements that have no parameters. */
  script(sql: string): Promise<void>;
}

/** A connection to a database. It fails only with `StorageError`, and holds no transaction open between calls. */
export interface Database extends Queries {
  readonly dialect: Dialect;
  /** A query that gives a row if there is a table named `$name`. */
  readonly findTable: string;
  /**
   * Changes the tables in one transaction, which may take any time. One process at a time does so.
   * @param remedy What their owner is to run if this role may not. Default: the opening of the storage.
   */
  migrate(work: (transaction: Transaction) => Promise<void>, remedy?: string): Promise<void>;
  append(holder: Holder, batch: Batch): Promise<Appended>;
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
