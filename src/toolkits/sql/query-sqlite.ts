/* istanbul ignore file -- a job, sent to a child process as source text */
import type { Cell, QueryLimits, Rows } from './database';

interface SqliteQuery extends Omit<QueryLimits, 'timeoutMs'> {
  uri: string;
  sql: string;
  /** As the model wrote it, which is what the columns are named after. */
  written: string;
  readOnly: string;
}

type Connection = import('libsql').Database;

/** Runs a statement if SQLite compiles it to a query that reads this database and nothing else. */
export function querySqlite(query: SqliteQuery, Sqlite: new (uri: string) => Connection): Rows {
  const { uri, sql, written, rowLimit, maxCellChars, maxOutputChars, readOnly } = query;
  // libsql adds writefile(), readfile() and fsdir() to SQLite, which reach the disk from a plain SELECT.
  // So beyond SQLite's own functions, only these are let through.
  const HARMLESS_FUNCTIONS =
    `acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh cot coth degrees exp floor ln log
    log10 pi power radians sign sin sinh sqrt square tan tanh stdev variance median mode lower_quartile upper_quartile
    charindex leftstr rightstr padl padr padc proper replicate reverse strfilter regexp regexpi sha3 uuid uuid_str uuid_blob
    match bm25 highlight snippet offsets matchinfo`.split(/\s+/);
  const HARMLESS_TABLES = `json_each json_tree generate_series pragma_table_list pragma_table_info pragma_table_xinfo
    pragma_foreign_key_list pragma_index_list pragma_index_info`.split(/\s+/);

  let connection: Connection;
  const all = <Row = string[]>(text: string): Row[] => connection.prepare(text).raw().safeIntegers().all() as Row[];
  try {
    connection = new Sqlite(uri);
  } catch {
    // SQLite's own message holds the path.
    throw new Error('The database file is missing or cannot be opened.');
  }
  // Otherwise a large sort spills to the disk, where no limit applies.
  connection.exec('PRAGMA busy_timeout = 600000; PRAGMA query_only = ON; PRAGMA temp_store = MEMORY');

  /** What the compiled program names in the instructions of one kind. */
  function operands(text: string, opcode: RegExp): string[] {
    return all(`EXPLAIN ${text}`).flatMap((step) => (opcode.test(step[1]) ? [step[5]] : []));
  }

  function checkProgram(text: string): void {
    const added = all('SELECT name FROM pragma_function_list WHERE NOT builtin').flat();
    const calls = operands(text, /^(Function|PureFunc|Agg\w+)$/).map((call) => call.split('(')[0]);
    const refused = calls.find((name) => added.includes(name) && !HARMLESS_FUNCTIONS.includes(name));
    if (refused) throw new Error(`The function ${refused} is not available.`);

    const opened = operands(text, /^VOpen$/);
    if (opened.length === 0) return;
    const declared = all(`SELECT printf('"%w"', name) FROM sqlite_schema WHERE type = 'table' AND rootpage = 0`).flat();
    const allowed = [...HARMLESS_TABLES.map((name) => `${name}(1)`), ...declared].flatMap((source) => {
      try {
        return operands(`SELECT * FROM ${source}`, /^VOpen$/);
      } catch {
        return []; // Its module is not in this build, so the query does not use it either.
      }
    });
    if (opened.every((table) => allowed.includes(table))) return;
    throw new Error(`That table-valued function is not available. These are: ${HARMLESS_TABLES.join(', ')}.`);
  }

  const decoder = new TextDecoder(all('PRAGMA encoding')[0][0], { ignoreBOM: true });
  function cellOf(type: unknown, value: unknown): Cell {
    if (type === 'text') return decoder.decode((value ?? undefined) as Uint8Array).slice(0, maxCellChars + 1);
    if (type === 'blob')
      return `\\x${Buffer.from((value ?? []) as Uint8Array).toString('hex', 0, maxCellChars / 2 + 1)}`;
    if (value === null) return null;
    const isExact = type === 'integer' ? Number.isSafeInteger(Number(value)) : Number.isFinite(value);
    return isExact ? Number(value) : String(value);
  }

  // Only a query parses as a subquery: not ATTACH, VACUUM INTO or PRAGMA, which a read-only file does not stop.
  const limited = `SELECT * FROM (\n${sql}\n) LIMIT ${rowLimit}`;
  try {
    connection.prepare(limited);
  } catch (error) {
    const { message } = error as Error;
    const isOtherStatement = /syntax error|incomplete input/.test(message) || !/^\s*(select|with)\b/i.test(sql);
    throw new Error(isOtherStatement ? `${readOnly} SQLite says: ${message}` : message, { cause: error });
  }
  const columns = connection
    .prepare(written)
    .columns()
    .map((column) => column.name);
  // Text is fetched as bytes, because libsql cuts it at a NUL and crashes on invalid UTF-8.
  const names = columns.map((_, index) => `c${index}`);
  const bytesOf = (name: string): string => `substr(CAST(${name} AS BLOB), 1, ${4 * (maxCellChars + 2)})`;
  const cells = names.map(
    (name) => `typeof(${name}), iif(typeof(${name}) IN ('text', 'blob'), ${bytesOf(name)}, ${name})`,
  );
  // With a LIMIT on both levels SQLite does not merge them, so each value is computed once.
  const fetching = `WITH toolwright_rows(${names}) AS (${limited}) SELECT ${cells} FROM toolwright_rows LIMIT ${rowLimit}`;
  checkProgram(fetching);

  const rows: Cell[][] = [];
  let size = 0;
  for (const fetched of all<unknown[]>(fetching)) {
    if (size > maxOutputChars) break;
    const row = names.map((_, index) => cellOf(fetched[2 * index], fetched[2 * index + 1]));
    size += row.reduce((sum: number, cell) => sum + Math.min(String(cell).length, maxCellChars), 0);
    rows.push(row);
  }
  return { columns, rows };
}
