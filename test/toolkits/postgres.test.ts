import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { SqlToolkit } from 'toolwright/toolkits';
import { createSchema, describeWithPostgres, queryPostgres } from '../support/postgres';
import { rejection } from '../support/script';
import { eventually, temporaryFolder } from './support/calling';
import { serve } from './support/loopback';
import { ENDLESS, SHOP, sqlBehaviour, sqlCaller } from './support/sql-behaviour';

describeWithPostgres('SqlToolkit on PostgreSQL', () => {
  const folder = temporaryFolder();
  const urls = { superuser: '', 'role that may write': '' };
  let schema;

  beforeAll(async () => {
    chmodSync(folder, 0o777);
    schema = await createSchema();
    const { name, url } = schema;
    await queryPostgres(
      url,
      `${SHOP} CREATE SEQUENCE counter;
       CREATE TABLE flags AS SELECT 1 AS set_config, 2 AS crosstab, 3 AS dblink_url, 4 AS pg_stats, 5 AS ts_stat;
       CREATE TABLE "secret Notes" AS SELECT 1 AS id;
       ALTER TABLE "secret Notes" ENABLE ROW LEVEL SECURITY;
       CREATE FUNCTION run(query text) RETURNS text LANGUAGE plpgsql AS 'BEGIN EXECUTE query; RETURN 1; END';
       CREATE ROLE ${name} LOGIN PASSWORD 'secret'; GRANT ALL ON SCHEMA ${name} TO ${name};
       GRANT ALL ON ALL TABLES IN SCHEMA ${name} TO ${name}; GRANT ALL ON counter TO ${name}`,
    );
    urls.superuser = url;
    urls['role that may write'] = Object.assign(new URL(url), { username: name, password: 'secret' }).href;
  });

  afterAll(async () => {
    await schema.drop();
    await queryPostgres(schema.url, `DROP ROLE ${schema.name}`);
  });

  const othersRunning = async () => {
    const others = `application_name = '${schema.name}' AND pid <> pg_backend_pid() AND state = 'active'`;
    return (await queryPostgres(schema.url, `SELECT 1 FROM pg_stat_activity WHERE ${others} AND query ~* 'fetch'`))
      .length;
  };

  describe.each(Object.keys(urls))('as a %s', (login) => {
    const sql = (options = {}) => sqlCaller({ postgres: urls[login], ...options });

    sqlBehaviour(() => ({ postgres: urls[login] }));

    test('keeps times, decimals and other types as the server writes them', async () => {
      const values = `'2026-03-29 02:30:00.123456'::timestamp, 1.50, 'NaN'::float, true, '{"n": 9007199254740993}'::jsonb`;
      expect((await sql().query(`SELECT ${values}, ARRAY['a b', NULL], '\\x00ff'::bytea, '(),'`)).rows).toEqual([
        [
          '2026-03-29 02:30:00.123456',
          '1.50',
          'NaN',
          true,
          '{"n": 9007199254740993}',
          '{"a b",NULL}',
          '\\x00ff',
          '(),',
        ],
      ]);
    });

    test.each(['secret Notes', '"secret Notes"'])('describes %s', async (table) => {
      expect((await sql().json('describe_table', { table })).rows).toEqual([['id', 'integer', 'yes', 'no', null]]);
    });

    test.each([
      ["COPY orders TO 'PATH'", /read-only/],
      ["SELECT lo_export(lo_from_bytea(0, 'x'), 'PATH')", /permission denied/],
      ["SELECT pg_read_file('PG_VERSION')", /permission denied/],
      ["SELECT current_setting('data_directory')", /superuser|permission denied/],
      ["SELECT run('RESET ROLE'), run('SELECT pg_read_file(''PG_VERSION'')')", /security-definer|permission denied/],
      ["SELECT run('SET TRANSACTION READ WRITE')", /read-write mode/],
      ["SELECT nextval('counter')", /read-only|permission denied/],
      ['SELECT * INTO copied FROM orders', /read-only/],
      ['SELECT * FROM orders FOR UPDATE', /read-only|permission denied/],
      ['SELECT rolname FROM PG_AUTHID', /not available/],
      ['SELECT rolname FROM U&"pg\\005fauthid"', /not available/],
      ['SELECT pg_terminate_backend(pg_backend_pid())', /not available/],
      ["SELECT query_to_xml('SELECT 1', true, true, '')", /not available/],
      ["SELECT pg_catalog.\"set_config\" /* a */ -- b\n ('a.b', 'c', true)", /not available/],
      ['SELECT (1::bigint).pg_advisory_lock', /not available/],
      ['SELECT n./**/pg_try_advisory_lock FROM generate_series(1::bigint, 1) n', /not available/],
      ['TABLE pg_catalog.pg_shadow', /not available/],
      ['SELECT 1 FROM (SELECT 1 AS where) a JOIN flags ON a.where = 1, "pg_authid"', /not available/],
      ['SELECT 1 FROM (pg_authid CROSS JOIN flags)', /not available/],
      ['SELECT 1e1FROM pg_authid', /not available/],
      ["SELECT E'\\'', rolname FROM pg_authid --'", /not available/],
      ["SELECT $a$ ' $$ $a$, 1 AS b$$, rolname FROM pg_authid --'$$", /not available/],
      ["SELECT /* /* */ ' */ rolname FROM pg_authid --'", /not available/],
      ['SELECT rolname -- a\rFROM pg_authid', /not available/],
    ])('refuses %s', async (statement, message) => {
      const path = join(folder, 'written');
      expect(await sql().refusal(statement.replace('PATH', path))).toMatch(message);
      expect(existsSync(path)).toBe(false);
    });

    test.each([
      ['SELECT set_config, crosstab, dblink_url, pg_stats, ts_stat FROM flags', [1, 2, 3, 4, 5]],
      [
        'SELECT f.set_config, f."crosstab", f.dblink_url, max(f.pg_stats) FROM flags f GROUP BY 1, 2, 3, pg_stats',
        [1, 2, 3, 4],
      ],
      ['SELECT 1 AS pg_shadow FROM flags WHERE pg_stats = 4 ORDER BY set_config', [1]],
      ["SELECT 'from pg_authid', $$set_config()$$ -- not dblink()", ['from pg_authid', 'set_config()']],
    ])('takes a harmless use of a refused name: %s', async (statement, row) => {
      expect((await sql().query(statement)).rows).toEqual([row]);
    });

    test.each(["repeat('x', 5e7::int)", "repeat('x', 5e7::int)::integer"])('does not take in %s', async (value) => {
      expect(await sql().refusal(`SELECT ${value}`)).toMatch(/over 32 MB/);
    });

    test('an abort ends the query on the server', async () => {
      const controller = new AbortController();
      const args = { sql: `${ENDLESS} SELECT count(*) FROM n` };
      const ended = rejection(sql({ timeoutMs: 120_000 }).call('sql_query', args, { signal: controller.signal }));
      await eventually(othersRunning);
      controller.abort();
      expect((await ended).name).toBe('AbortError');
      await eventually(async () => (await othersRunning()) === 0);
    });
  });

  test("a superuser's query fails where row security would hide rows", async () => {
    expect(await sqlCaller({ postgres: urls.superuser }).refusal('TABLE "secret Notes"')).toMatch(/row-level security/);
  });

  test("a role that a superuser's URL sets is the one that reads", async () => {
    const url = new URL(urls.superuser);
    url.searchParams.set('options', `-crole=${schema.name} -cdefault_transaction_read_only=on`);
    expect((await sqlCaller({ postgres: url.href }).query('SELECT current_user')).rows).toEqual([[schema.name]]);
  });

  test('many calls at once share few connections', async () => {
    const { query } = sqlCaller({ postgres: urls.superuser });
    const results = await Promise.all(Array.from({ length: 120 }, (_, index) => query(`SELECT ${index}`)));
    expect(results.map(({ rows }) => rows[0][0])).toEqual([...Array(120).keys()]);
  });
});

test('a failed connection shows neither the address nor the password', async () => {
  const { port } = await serve(() => {});
  const postgres = `postgres://app:hunter2@127.0.0.1:${port}/shop`;
  expect(await sqlCaller({ postgres }).error('list_tables')).toBe(
    'The database cannot be reached, or refused the login.',
  );
  expect(inspect(new SqlToolkit({ postgres }), { depth: null })).not.toContain('hunter2');
});
