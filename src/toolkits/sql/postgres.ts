import type { Client } from 'pg';
import { requireOptional } from '../../errors/require-optional';
import { ToolException, UsageError } from '../../index';
import { KeyedSemaphore } from '../../async/keyed-semaphore';
import { inTurn } from '../../sandbox/in-turn';
import { READ_ONLY } from './database';
import type { Database, QueryLimits, Rows } from './database';
import { queryPostgres } from './query-postgres';

const MAX_CONNECTIONS = 4;
const CONNECT_TIMEOUT_MS = 10_000;
/** The server keeps the time. This is for one that has fallen silent. */
const ANSWER_ALLOWANCE_MS = 5000;
const MAX_RECEIVED_MB = 32;

export function postgresDatabase(url: string): Database {
  if (!/^\s*postgres(ql)?:\/\//i.test(url))
    throw new UsageError('SqlToolkit needs a URL that starts with postgres://.');
  requireOptional(() => require.resolve('pg'), 'SqlToolkit on PostgreSQL', 'pg');
  const connections = new KeyedSemaphore(MAX_CONNECTIONS);
  return {
    dialect: 'PostgreSQL',
    tablesSql: `
      SELECT c.oid::regclass::text AS name, CASE WHEN relkind IN ('v', 'm') THEN 'view' ELSE 'table' END AS type
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition AND nspname !~ '^(pg_|information_schema$)'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
      ORDER BY pg_table_is_visible(c.oid) DESC, 1`,

    columnsSql(table) {
      // In hexadecimal, so that no name can end the literal or be taken for a refused function.
      const name = `convert_from(decode('${Buffer.from(table).toString('hex')}', 'hex'), 'UTF8')`;
      return `
        SELECT quote_ident(attname) AS name, format_type(atttypid, atttypmod) AS type,
          CASE WHEN attnotnull THEN 'no' ELSE 'yes' END AS nullable,
          CASE WHEN bool_or(contype = 'p') THEN 'yes' ELSE 'no' END AS primary_key,
          string_agg(confrelid::regclass || '(' || (SELECT quote_ident(target.attname) FROM pg_attribute target
            WHERE target.attrelid = confrelid AND target.attnum = confkey[array_position(conkey, a.attnum)]) || ')', ', ')
            AS "references"
        FROM pg_attribute a LEFT JOIN pg_constraint ON conrelid = attrelid AND attnum = ANY (conkey)
        WHERE attrelid = coalesce(to_regclass(quote_ident(${name})), to_regclass(${name})) AND attnum > 0 AND NOT attisdropped
        GROUP BY attnum, attname, atttypid, atttypmod, attnotnull ORDER BY attnum`;
    },

    query: (sql, limits, signal) =>
      inTurn(connections, { signal }, () => queryOnce(url.trim(), { sql, limits, signal })),
  };
}

async function queryOnce(
  url: string,
  { sql, limits, signal }: { sql: string; limits: QueryLimits; signal: AbortSignal | undefined },
): Promise<Rows> {
  const client = createClient(url);
  let stoppedBy: unknown;
  const stop = (reason: unknown): void => {
    stoppedBy ??= reason;
    client.connection.stream.destroy();
  };
  const abort = (): void => stop(signal?.reason);
  let timer: NodeJS.Timeout | undefined;
  signal?.addEventListener('abort', abort);
  try {
    await client.connect().catch((cause) => {
      // The driver's message names the host and the user.
      throw new ToolException('The database cannot be reached, or refused the login.', { cause });
    });
    timer = setTimeout(() => stop(timedOut(limits)), limits.timeoutMs + ANSWER_ALLOWANCE_MS);
    // One value, or one error message, can be a gigabyte, which the driver would gather and then crash on.
    let received = 0;
    client.connection.stream.on('data', (chunk: Buffer) => {
      received += chunk.length;
      if (received <= MAX_RECEIVED_MB * 2 ** 20) return;
      stop(new ToolException(`The result is over ${MAX_RECEIVED_MB} MB. Shorten long values: left(value, 1000).`));
    });
    return await queryPostgres(client, sql, limits);
  } catch (error) {
    throw stoppedBy ?? explain(error, limits);
  } finally {
    // Closing the connection rolls its transaction back.
    await client.end();
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}

function createClient(url: string): Client {
  const pg: typeof import('pg') = require('pg');
  try {
    const client = new pg.Client({
      connectionString: url,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      // Values stay the text that the server sent: the driver would move dates into the local time zone.
      types: { getTypeParser: () => (text: string) => text } as never,
    });
    // The query under way fails with the same error.
    return client.on('error', () => {});
  } catch {
    // The error would carry the URL, and so the password.
    throw new UsageError('The PostgreSQL URL of SqlToolkit is not valid, or names a file that cannot be read.');
  }
}

function timedOut({ timeoutMs }: QueryLimits): ToolException {
  return new ToolException(`The query was stopped at its time limit of ${timeoutMs} ms.`);
}

function explain(cause: unknown, limits: QueryLimits): Error {
  if (cause instanceof ToolException || cause instanceof UsageError) return cause;
  const { code = '', severity, message, hint } = cause as import('pg').DatabaseError;
  if (code === '57014') return timedOut(limits);
  // Classes 08, 53, 58, F0, HV and XX are about the server, and name its files and its peers.
  if (!severity || /^(08|53|58|F0|HV|XX)/.test(code)) {
    return new ToolException(`The database failed${severity ? ` with code ${code}` : ''}.`, { cause });
  }
  const isOtherStatement = ['42601', '42P11', '25006', '0A000'].includes(code);
  const text = `${isOtherStatement ? `${READ_ONLY} PostgreSQL says: ` : ''}${message}${hint ? `\n${hint}` : ''}`;
  return new ToolException(text.slice(0, 2000), { cause });
}
