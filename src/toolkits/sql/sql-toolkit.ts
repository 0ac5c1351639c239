import { Arg, Tool, ToolException, Toolkit, UsageError } from '../../index';
import { excerpt } from '../../json/excerpt';
import { InjectSignal } from '../inject-signal';
import { checkedLimits } from '../options';
import type { Cell, Database, Rows } from './database';
import { postgresDatabase } from './postgres';
import { sqliteDatabase } from './sqlite';

interface SqlLimits {
  /** How long one query may take. Default: 5,000. */
  timeoutMs?: number;
  /** Default: 200. */
  maxRows?: number;
  /** A longer value is cut. Default: 2,000. */
  maxCellChars?: number;
  /** Rows past this much JSON are left out. Default: 50,000. */
  maxOutputChars?: number;
}

/** The path of an SQLite file (needs the package `libsql`), or a `postgres://` URL (needs `pg`). */
export type SqlOptions = ({ sqlite: string; postgres?: never } | { postgres: string; sqlite?: never }) & SqlLimits;

/** `note` says what was left out, if anything was. */
type QueryResult = Rows & { note?: string };

const MAX_SCHEMA_ROWS = 10_000;

/**
 * The tools `list_tables`, `describe_table` and `sql_query`, on a database that they can only read.
 *
 * @example new SqlToolkit({ sqlite: 'data/shop.db' })
 */
@Toolkit()
export class SqlToolkit {
  readonly #database: Database;
  private readonly limits: Required<SqlLimits>;

  constructor(options: SqlOptions) {
    const { sqlite, postgres, ...limits } = options ?? {};
    if (typeof sqlite === 'string' && sqlite && !postgres) this.#database = sqliteDatabase(sqlite);
    else if (typeof postgres === 'string' && !sqlite) this.#database = postgresDatabase(postgres);
    else throw new UsageError('Write new SqlToolkit({ sqlite: path }) or new SqlToolkit({ postgres: url }).');
    const defaults = { timeoutMs: 5000, maxRows: 200, maxCellChars: 2000, maxOutputChars: 50_000 };
    this.limits = checkedLimits('SqlToolkit', limits, { defaults });
  }

  /** @internal For `toolwright check`. The file may still be made before the first query, so this is no error. */
  [Symbol.for('toolwright.warning')](): string | undefined {
    return this.#database.warning?.();
  }

  @Tool({
    description: "List the database's tables and views, and name its SQL dialect.",
    handleToolError: true,
    readOnly: true,
  })
  async listTables(@InjectSignal() signal?: AbortSignal): Promise<QueryResult & { dialect: string }> {
    const tables = await this.readSchema(this.#database.tablesSql, signal);
    return { dialect: this.#database.dialect, ...tables };
  }

  @Tool({
    description: 'Give the columns of a table or view, with their types and keys.',
    handleToolError: true,
    readOnly: true,
  })
  async describeTable(
    @Arg('table', { type: () => String, description: 'A name from list_tables.', maxLength: 500 }) table: string,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<QueryResult> {
    const columns = await this.readSchema(this.#database.columnsSql(table.trim()), signal);
    if (columns.rows.length > 0) return columns;
    throw new ToolException(`There is no table ${JSON.stringify(table)}. Use a name from list_tables.`);
  }

  @Tool({
    description: 'Run one SELECT statement. The database is read-only. Few rows come back, so aggregate in SQL.',
    handleToolError: true,
    readOnly: true,
  })
  async sqlQuery(
    @Arg('sql', { type: () => String, description: 'In the dialect that list_tables names.', maxLength: 100_000 })
    sql: string,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<QueryResult> {
    return this.read(sql, this.limits, signal);
  }

  /** The limits on rows and values are meant for data. Under a small one, the schema still comes whole. */
  private readSchema(sql: string, signal?: AbortSignal): Promise<QueryResult> {
    return this.read(sql, { ...this.limits, maxRows: MAX_SCHEMA_ROWS, maxCellChars: 2000 }, signal);
  }

  private async read(sql: string, limits: Required<SqlLimits>, signal?: AbortSignal): Promise<QueryResult> {
    // Both databases would stop reading there, and run the first part alone.
    if (sql.includes('\0')) throw new ToolException('SQL cannot hold a NUL character.');
    const { maxRows, ...others } = limits;
    return fit(await this.#database.query(sql, { ...others, rowLimit: maxRows + 1 }, signal), limits);
  }
}

function fit(found: Rows, { maxRows, maxCellChars, maxOutputChars }: Required<SqlLimits>): QueryResult {
  const notes = new Set<string>();
  const fitCell = (cell: Cell): Cell => {
    if (typeof cell !== 'string' || cell.length <= maxCellChars) return cell;
    notes.add(`Values that end in … were cut at ${maxCellChars} characters.`);
    return excerpt(cell, maxCellChars);
  };
  const rows: Cell[][] = [];
  let size = 0;
  for (const row of found.rows.slice(0, maxRows).map((cells) => cells.map(fitCell))) {
    size += JSON.stringify(row).length + 1;
    if (size > maxOutputChars) break;
    rows.push(row);
  }
  if (rows.length < found.rows.length) {
    notes.add(`There are more rows than these ${rows.length}. Aggregate, select less, or page with LIMIT and OFFSET.`);
  }
  return { columns: found.columns, rows, ...(notes.size > 0 && { note: [...notes].join(' ') }) };
}
