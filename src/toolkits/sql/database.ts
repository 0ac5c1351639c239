export type Cell = string | number | boolean | null;

export interface Rows {
  columns: string[];
  rows: Cell[][];
}

export interface QueryLimits {
  timeoutMs: number;
  /** No more rows are fetched. */
  rowLimit: number;
  /** A longer value may arrive cut, though never to this length or less. */
  maxCellChars: number;
  /** Rows may be left out after the one that passes this size. */
  maxOutputChars: number;
}

/** A database that can only be read. Each query has a connection of its own, so none affects the next. */
export interface Database {
  dialect: string;
  /** Gives `name` and `type`. */
  tablesSql: string;
  /** Gives a row for each column of the table, which is named as `tablesSql` names it. */
  columnsSql(table: string): string;
  /** What is known to be amiss without connecting. */
  warning?(): string | undefined;
  query(sql: string, limits: QueryLimits, signal: AbortSignal | undefined): Promise<Rows>;
}

export const READ_ONLY = 'The database is read-only: send one SELECT statement.';
