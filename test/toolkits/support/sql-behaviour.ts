import { SqlToolkit } from 'toolwright/toolkits';
import { caller } from './calling';

export const SHOP = `
  CREATE TABLE customers (id integer PRIMARY KEY, name text NOT NULL);
  CREATE TABLE orders (id integer PRIMARY KEY, customer integer REFERENCES customers (id), placed date, code bigint);
  CREATE VIEW names AS SELECT name FROM customers;
  INSERT INTO customers VALUES (1, 'Zoë'), (2, 'a "b", c\\d; DROP TABLE orders'), (3, '');
  INSERT INTO orders VALUES (10, 1, '2026-03-29', 9007199254740993), (11, 2, NULL, -5);`;

export const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';

export function sqlCaller(options) {
  const tools = caller(new SqlToolkit({ timeoutMs: 30_000, ...options }));
  return {
    ...tools,
    query: (sql) => tools.json('sql_query', { sql }),
    refusal: (sql) => tools.error('sql_query', { sql }),
  };
}

/** What holds on every database. `source` gives the options that lead to one with the tables of SHOP. */
export function sqlBehaviour(source) {
  const sql = (options = {}) => sqlCaller({ ...source(), ...options });

  test('lists tables and views, whatever the limit on rows', async () => {
    const { rows } = await sql({ maxRows: 1 }).json('list_tables');
    expect(rows.filter(([name]) => /^(customers|names|orders)$/.test(name))).toEqual([
      ['customers', 'table'],
      ['names', 'view'],
      ['orders', 'table'],
    ]);
  });

  test('describes a table with its keys, in any letter case', async () => {
    const { columns, rows } = await sql().json('describe_table', { table: ' Orders' });
    expect(columns).toEqual(['name', 'type', 'nullable', 'primary_key', 'references']);
    expect(rows.slice(0, 2)).toEqual([
      ['id', expect.stringMatching(/integer/i), 'no', 'yes', null],
      ['customer', expect.stringMatching(/integer/i), 'yes', 'no', 'customers(id)'],
    ]);
    expect(await sql().error('describe_table', { table: "orders'--" })).toMatch(/no table/);
  });

  test('gives values as they are stored, in order, under repeated names too', async () => {
    const join = 'FROM customers c LEFT JOIN orders o ON customer = c.id ORDER BY c.id DESC';
    expect(await sql().query(`SELECT c.id, o.id, name, placed, code, 0.5 AS half ${join}`)).toEqual({
      columns: ['id', 'id', 'name', 'placed', 'code', 'half'],
      rows: [
        [3, null, '', null, null, 0.5],
        [2, 11, 'a "b", c\\d; DROP TABLE orders', null, -5, 0.5],
        [1, 10, 'Zoë', '2026-03-29', '9007199254740993', 0.5],
      ],
    });
  });

  test('takes comments, a last semicolon, and any words in a string', async () => {
    const { rows } = await sql().query("-- it's; fine\r\n/* ; */ select 'x''; DROP TABLE orders' ; -- done");
    expect(rows).toEqual([["x'; DROP TABLE orders"]]);
  });

  test('names the columns of an empty result', async () => {
    expect(await sql().query('SELECT name FROM customers WHERE id = 0')).toEqual({ columns: ['name'], rows: [] });
  });

  test.each([
    'DROP TABLE orders',
    'DELETE FROM orders RETURNING id',
    'WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone',
    'WITH one AS (SELECT 1) DELETE FROM orders',
    'SELECT 1; SELECT 2',
    'COMMIT; DELETE FROM orders',
    'SELECT 1) ; DELETE FROM orders; SELECT (1',
    'CREATE TEMP TABLE scratch (id integer)',
    'SET TRANSACTION READ WRITE',
    '',
  ])('refuses %j', async (statement) => {
    expect(await sql().refusal(statement)).toMatch(/read-only/);
    expect((await sql().query('SELECT count(*) FROM orders')).rows).toEqual([[2]]);
  });

  test("passes on the database's word about a mistake", async () => {
    expect(await sql().refusal('SELECT nmae FROM customers')).toMatch(/nmae/);
  });

  test('refuses a NUL, which would cut the statement', async () => {
    expect(await sql().refusal('SELECT * FROM orders\0 WHERE id = 10')).toMatch(/NUL/);
  });

  test('stops an endless query at the time limit', async () => {
    const text = await sql({ timeoutMs: 300 }).refusal(`${ENDLESS} SELECT count(*) FROM n`);
    expect(text).toBe('The query was stopped at its time limit of 300 ms.');
  });

  test('gives the first of endless rows, and says that there are more', async () => {
    expect(await sql({ maxRows: 2 }).query(`${ENDLESS} SELECT i FROM n`)).toEqual({
      columns: ['i'],
      rows: [[1], [2]],
      note: expect.stringContaining('more rows than these 2'),
    });
  });

  test('cuts long values and long results, and says so', async () => {
    const limited = sql({ maxCellChars: 10, maxOutputChars: 40 });
    const { rows, note } = await limited.query(`SELECT '${'é'.repeat(500)}' AS long FROM customers`);
    expect(rows).toEqual(Array(2).fill([`${'é'.repeat(10)}…`]));
    expect(note).toMatch(/cut at 10 characters.*more rows than these 2/);
  });
}
