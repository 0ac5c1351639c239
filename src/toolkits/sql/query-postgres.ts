import type { Client, Connection, QueryArrayConfig } from 'pg';
import { UsageError } from '../../index';
import type { Cell, QueryLimits, Rows } from './database';
import { checkNames } from './refused-names';

const BOOLEAN_TYPE = 16;
/** bigint, smallint, integer, real, double precision and numeric. */
const NUMBER_TYPES = [20, 21, 23, 700, 701, 1700];

type TextRow = (string | null)[];

/** Reads through a cursor, which takes one query and nothing else, in a read-only transaction that is never committed. */
export async function queryPostgres(client: Client, sql: string, limits: QueryLimits): Promise<Rows> {
  await checkNames(client, sql);
  const superuser = await client.query('SELECT 1 FROM pg_catalog.pg_roles WHERE rolname = session_user AND rolsuper');
  const { fields, rows } = await (superuser.rowCount ? fetchWithoutPowers : fetchRows)(client, sql, limits);
  return {
    columns: fields.map((field) => field.name),
    rows: rows.map((row) => fields.map((field, index) => cellOf(row[index], field.dataTypeID))),
  };
}

/** The check of the connection ends the query of a call that was aborted. Servers on Windows do not have it. */
function settings({ timeoutMs }: QueryLimits): string {
  return `
    SET LOCAL statement_timeout = ${timeoutMs}; SET LOCAL DateStyle = ISO; SET LOCAL cursor_tuple_fraction = 1;
    SELECT set_config(name, '250', true) FROM pg_settings
      WHERE name = 'client_connection_check_interval' AND version() !~* 'visual|msvc|mingw|windows'`;
}

interface Fetched {
  fields: { name: string; dataTypeID: number }[];
  rows: TextRow[];
}

async function fetchRows(client: Client, sql: string, limits: QueryLimits): Promise<Fetched> {
  await client.query(`BEGIN READ ONLY; ${settings(limits)}`);
  // The server takes only one statement in the extended protocol.
  const declare = { text: `DECLARE answer NO SCROLL CURSOR FOR\n${sql}`, queryMode: 'extended' };
  await client.query(declare);
  return client.query<TextRow>({ text: `FETCH ${limits.rowLimit} FROM answer`, rowMode: 'array' });
}

/**
 * A superuser can read and write the server's files in a read-only transaction, and a query can undo SET ROLE.
 * It cannot inside a SECURITY DEFINER function. So the rows are fetched in a temporary one, which belongs to the
 * role that the URL sets or else to pg_read_all_data. That role is subject to row security, which would hide rows
 * in silence, so it is made to fail there.
 */
async function fetchWithoutPowers(client: Client, sql: string, limits: QueryLimits): Promise<Fetched> {
  const setUp = `
    BEGIN READ WRITE; ${settings(limits)};
    DO $do$ DECLARE reader name := (SELECT rolname FROM pg_roles WHERE rolname = current_user AND NOT rolsuper);
    BEGIN
      PERFORM set_config('search_path', coalesce(string_agg(quote_ident(name), ','), ''), true)
        FROM unnest(current_schemas(false)) name;
      IF reader IS NULL THEN SET LOCAL row_security = off; END IF;
      SET LOCAL ROLE NONE;
      CREATE FUNCTION pg_temp.fetch_rows(query text) RETURNS SETOF text SECURITY DEFINER LANGUAGE plpgsql AS $body$
        DECLARE answer refcursor := 'answer'; item record;
        BEGIN
          OPEN answer NO SCROLL FOR EXECUTE query;
          FOR counter IN 1..${limits.rowLimit} LOOP
            FETCH answer INTO item;
            EXIT WHEN NOT FOUND;
            RETURN NEXT item::text;
          END LOOP;
        END $body$;
      EXECUTE format('ALTER FUNCTION pg_temp.fetch_rows OWNER TO %I', coalesce(reader, 'pg_read_all_data'));
    END $do$;
    SET TRANSACTION READ ONLY`;
  await client.query(setUp).catch((cause) => {
    if (!['0A000', '42704'].includes(cause.code)) throw cause;
    const advice = 'Connect as a role that is not a superuser.';
    throw new UsageError(`SqlToolkit cannot confine a superuser on a replica or before PostgreSQL 14. ${advice}`, {
      cause,
    });
  });
  const call: QueryArrayConfig = { text: 'SELECT pg_temp.fetch_rows($1)', values: [sql], rowMode: 'array' };
  const { rows } = await client.query<[string]>(call);
  return { fields: await describeCursor(client), rows: rows.map(([record]) => fieldsOf(record, limits)) };
}

/** The columns of the cursor. A FETCH would tell them too, but might run a part of the query as the superuser. */
function describeCursor(client: Client): Promise<Fetched['fields']> {
  return new Promise((resolve, reject) => {
    let fields: Fetched['fields'] = [];
    client.query({
      submit(connection: Connection): void {
        connection.describe({ type: 'P', name: 'answer' }, false);
        connection.sync();
      },
      handleRowDescription: (description: Fetched) => (fields = description.fields),
      handleReadyForQuery: () => resolve(fields),
      handleError: reject,
    });
  });
}

/** Reads the text form of a record. In `(1,,"a ""b""")` the second field is null. */
function fieldsOf(record: string, { maxCellChars }: QueryLimits): TextRow {
  const fields: TextRow = [];
  for (let start = 1, end = 1, isQuoted = false; end < record.length; end++) {
    if (record[end] === '"') isQuoted = !isQuoted;
    if (isQuoted || (record[end] !== ',' && end < record.length - 1)) continue;
    const field = record.slice(start, end);
    fields.push(
      field.startsWith('"')
        ? field
            .slice(1, -1)
            .slice(0, 2 * maxCellChars + 2)
            .replace(/(["\\])\1/g, '$1')
        : field || null,
    );
    start = end + 1;
  }
  return fields;
}

/** A number that JSON would change, such as 2^63 or 1.50, stays text. */
function cellOf(text: string | null, type: number): Cell {
  if (text === null) return null;
  if (type === BOOLEAN_TYPE) return text === 't';
  const number = NUMBER_TYPES.includes(type) ? Number(text) : NaN;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === text ? number : text;
}
