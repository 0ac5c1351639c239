import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { SqlToolkit } from 'toolwright/toolkits';
import { temporaryFolder } from './support/calling';
import { SHOP, sqlBehaviour, sqlCaller } from './support/sql-behaviour';

const folder = temporaryFolder();

function createDatabase(name, statements) {
  const sqlite = join(folder, name);
  const database = new Database(sqlite);
  database.exec(statements);
  return { sqlite, database };
}

const { sqlite } = createDatabase('shop #1?.db', SHOP);
const shop = sqlCaller({ sqlite });

sqlBehaviour(() => ({ sqlite }));

test.each([
  ["ATTACH 'PATH' AS other", /read-only/],
  ["VACUUM INTO 'PATH'", /read-only/],
  ["SELECT \"WriteFile\"('PATH', 'x')", /writefile is not available/],
  ["SELECT readfile('PATH')", /readfile is not available/],
  ["SELECT * FROM orders WHERE id IN (SELECT mode FROM main.fsdir('PATH'))", /not available/],
  ["SELECT sha3_query('SELECT 1')", /not available/],
  ["SELECT load_extension('PATH')", /not authorized/],
  ['PRAGMA query_only = OFF', /read-only/],
  ['PRAGMA database_list', /read-only/],
  ['SELECT hex(file) FROM pragma_database_list', /not available/],
])('keeps %s from the disk', async (sql, message) => {
  const path = join(folder, 'other.db');
  expect(await shop.refusal(sql.replace('PATH', path))).toMatch(message);
  expect(existsSync(path)).toBe(false);
});

test('has maths, JSON, window functions and full-text search', async () => {
  const notes = createDatabase(
    'notes.db',
    "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('red fox')",
  );
  const { rows } = await sqlCaller({ sqlite: notes.sqlite }).query(`
    SELECT body, sqrt(value), row_number() OVER (), '{"a":1}' ->> 'a', body LIKE 'RED%', date('2026-01-31', '+1 day')
    FROM notes, json_each('[9]') WHERE notes MATCH 'fox'`);
  expect(rows).toEqual([['red fox', 3, 1, 1, 1, '2026-02-01']]);
});

test('gives text with a NUL or broken bytes, blobs and infinity', async () => {
  const { rows } = await shop.query("SELECT 'a' || char(0) || 'b', CAST(x'41ff' AS TEXT), x'00ff', x'', 1e999");
  expect(rows).toEqual([['a\0b', 'A\ufffd', '\\x00ff', '\\x', 'Infinity']]);
});

test('computes each value once', async () => {
  const { rows } = await shop.query("SELECT iif(random() % 2, 'a', 1) FROM generate_series(1, 100)");
  expect(new Set(rows.flat())).toEqual(new Set(['a', 1]));
});

test('cuts a huge value, and stops at a huge allocation', async () => {
  expect((await shop.query('SELECT hex(zeroblob(1e7))')).rows).toEqual([[`${'0'.repeat(2000)}…`]]);
  expect(await shop.refusal('SELECT hex(zeroblob(4e8))')).toMatch(/memory limit/);
});

test('reads a UTF-16 database that the application has open in WAL mode', async () => {
  const live = createDatabase('live.db', `PRAGMA encoding = 'UTF-16le'; PRAGMA journal_mode = WAL; ${SHOP}`);
  expect((await sqlCaller({ sqlite: live.sqlite }).query('SELECT name FROM names LIMIT 1')).rows).toEqual([['Zoë']]);
  live.database.close();
});

test('neither creates nor names a missing file', async () => {
  const missing = join(folder, 'missing.db');
  expect(await sqlCaller({ sqlite: missing }).error('list_tables')).toBe(
    'The database file is missing or cannot be opened.',
  );
  expect(existsSync(missing)).toBe(false);
});

test('says when the file is no database', async () => {
  writeFileSync(join(folder, 'text.db'), 'These words are not a database.'.repeat(50));
  expect(await sqlCaller({ sqlite: join(folder, 'text.db') }).error('list_tables')).toBe('file is not a database');
});

test.each([undefined, {}, { sqlite: '' }, { sqlite: 'a.db', postgres: 'postgres://' }])(
  'refuses the options %j',
  (options) => {
    expect(() => new SqlToolkit(options as any)).toThrow('new SqlToolkit({ sqlite: path })');
  },
);
