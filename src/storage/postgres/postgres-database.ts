import { StorageError } from '../../errors';
import { untilAborted } from '../../async/abort';
import { requireOptional } from '../../errors/require-optional';
import { DEFAULT_TIMEOUT_MS } from '../options';
import type { DatabaseOptions } from '../options';
import { Calls } from '../sql/calls';
import { CACHED_STATEMENTS, codeOfError, databaseFailure, numberParameters } from '../sql/database';
import type { Database, Parameters, Transaction } from '../sql/database';
import { EXTEND_THREAD } from '../sql/sql-threads';
import type { Appended, Batch, Holder } from '../threads/thread-table';
import { pause } from '../time';
import { postgresDialect } from './dialect';
import type { PostgresClient, PostgresPool } from './pool';
import { chooseSchema, inSchema, quoted } from './schema';

const NOW = '(extract(epoch FROM statement_timestamp()) * 1000)::float8';
const UNIQUE_VIOLATION = '23505';
const NOT_PERMITTED = '42501';
/** A lost or refused connection, or a server that is stopping or starting. */
const DISCONNECTED = /^(08...|57P0[123]|ECONNREFUSED|ECONNRESET|EPIPE|ENOENT)$/;
/** A statement that was rolled back for the sake of another, as happens when the default isolation is serializable. */
const COLLIDED = /^40(001|P01)$/;
/** About 3 seconds in all, which covers an ordinary restart. */
const RECONNECT_PAUSES_MS = [10, 50, 150, 300, 500, 1000, 1000];

const APPEND = `
  WITH thread AS (${EXTEND_THREAD}), added AS (
    INSERT INTO toolwright_records
    SELECT number, length - $count + place - 1, key, body
    FROM thread, unnest($keys::text[], $bodies::text[]) WITH ORDINALITY AS record (key, body, place)
  )
  SELECT * FROM thread`;

/** A migration waits its turn for as long as it takes. It ends if its process freezes, or the tables stay in use. */
const beginMigration = (timeoutMs: number): string => `
  BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL statement_timeout = 0;
  SET LOCAL idle_in_transaction_session_timeout = 60000;
  SELECT pg_advisory_xact_lock(hashtext('toolwright'));
  SET LOCAL lock_timeout = ${Math.ceil(timeoutMs)}`;

export interface PostgresOptions extends DatabaseOptions {
  /** Where the tables are. It is created if it is missing. Default: the first schema of the search path. */
  schema?: string;
}

/** Every call but a migration is one message that the server completes alone, so a process that freezes holds no lock. */
export class PostgresDatabase implements Database {
  readonly dialect = postgresDialect;
  readonly findTable = 'SELECT 1 FROM pg_tables WHERE schemaname = $schema AND tablename = $name';
  /** Every statement names it, so neither a pooler nor a change of the search path can lead to other tables. */
  schema = '';
  private readonly calls = new Calls('PostgreSQL');
  private readonly pool: PostgresPool;
  private readonly ownPool?: { end(): Promise<void> };
  private readonly statements = new Map<string, { text: string; names: string[] }>();
  private hasConnected = false;

  private constructor(
    urlOrPool: string | PostgresPool,
    private readonly timeoutMs: number,
  ) {
    this.pool = typeof urlOrPool === 'string' ? (this.ownPool = createPool(urlOrPool, timeoutMs)) : urlOrPool;
    this.pool.on('error', ignore);
  }

  static async connect(urlOrPool: string | PostgresPool, options: PostgresOptions): Promise<PostgresDatabase> {
    const database = new PostgresDatabase(urlOrPool, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    try {
      database.schema = options.schema ?? (await chooseSchema(database));
      return database;
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  query<Row>(sql: string, parameters: Parameters = {}): Promise<Row[]> {
    return this.calls.run(() => this.sendWithRetries<Row>(sql, parameters));
  }

  migrate(work: (transaction: Transaction) => Promise<void>, remedy?: string): Promise<void> {
    return this.calls.run(async () => {
      for (;;) {
        try {
          return await this.withClient((client) => this.migrateOn(client, work));
        } catch (error) {
          if (codeOfError(error) === NOT_PERMITTED) throw this.mayNotMigrate(error as Error, remedy);
          if (!COLLIDED.test(codeOfError(error))) throw error;
        }
      }
    });
  }

  append(holder: Holder, { records, ...changes }: Batch): Promise<Appended> {
    const keys = records.map((record) => record.key);
    const bodies = records.map((record) => record.body);
    const parameters = { ...holder, ...changes, keys, bodies, count: records.length };
    return this.calls.run(async () => {
      try {
        const [thread] = await this.sendWithRetries<Appended>(APPEND, parameters);
        return thread ?? 'lease lost';
      } catch (error) {
        if (codeOfError(error) === UNIQUE_VIOLATION) return 'key taken';
        throw error;
      }
    });
  }

  async close(): Promise<void> {
    await this.calls.close();
    if (!this.ownPool) return void this.pool.off('error', ignore);
    await untilAborted(this.ownPool.end(), AbortSignal.timeout(Math.ceil(this.timeoutMs))).catch(ignore);
  }

  private mayNotMigrate({ message }: Error, remedy?: string): StorageError {
    remedy ??= `await (await openPostgres(url, { schema: ${JSON.stringify(this.schema)} })).close()`;
    return new StorageError(
      `toolwright's tables must be created or upgraded, which this role may not do (${message}). ` +
        `Run this once with the URL of their owner: ${remedy}`,
    );
  }

  private statement(sql: string, parameters: Parameters): [text: string, values: unknown[]] {
    let known = this.statements.get(sql);
    if (!known) {
      const { text, names } = numberParameters(sql.replaceAll('$now', NOW), '$');
      if (this.statements.size >= CACHED_STATEMENTS) this.statements.clear();
      this.statements.set(sql, (known = { text: inSchema(text, this.schema), names }));
    }
    return [known.text, known.names.map((name) => (name === 'schema' ? this.schema : parameters[name]))];
  }

  private async migrateOn(client: PostgresClient, work: (transaction: Transaction) => Promise<void>): Promise<void> {
    const query = async <Row>(sql: string, parameters: Parameters = {}): Promise<Row[]> =>
      (await client.query(...this.statement(sql, parameters))).rows as Row[];
    try {
      await client.query(beginMigration(this.timeoutMs));
      // IF NOT EXISTS would need the right to create a schema even when there is one.
      const schemas = await query('SELECT 1 FROM pg_namespace WHERE nspname = $schema');
      if (schemas.length === 0) await client.query(`CREATE SCHEMA ${quoted(this.schema)}`);
      await work({ query, script: async (sql) => void (await query(sql)) });
      await client.query('COMMIT');
    } catch (error) {
      await client.query('ROLLBACK').catch(ignore);
      throw error;
    }
  }

  private async sendWithRetries<Row>(sql: string, parameters: Parameters): Promise<Row[]> {
    const [text, values] = this.statement(sql, parameters);
    const { timeoutMs } = this;
    const deadline = new AbortController();
    const giveUp = (): void => deadline.abort(new StorageError(`PostgreSQL gave no answer within ${timeoutMs} ms.`));
    const timer = setTimeout(giveUp, timeoutMs);
    const pauses = [...RECONNECT_PAUSES_MS];
    let disconnection: unknown;
    try {
      for (;;) {
        try {
          return (await this.withClient((client) => client.query(text, values), deadline.signal)).rows as Row[];
        } catch (error) {
          // The key may have been taken by the attempt whose answer was lost, or by somebody else.
          if (disconnection && codeOfError(error) === UNIQUE_VIOLATION)
            throw databaseFailure('PostgreSQL', disconnection);
          if (this.hasConnected && isDisconnection(error) && pauses.length > 0) disconnection = error;
          else if (!COLLIDED.test(codeOfError(error))) throw error;
          await untilAborted(pause(error === disconnection ? pauses.shift()! : 5), deadline.signal);
        }
      }
    } finally {
      clearTimeout(timer);
    }
  }

  private async withClient<Result>(
    work: (client: PostgresClient) => Promise<Result>,
    deadline?: AbortSignal,
  ): Promise<Result> {
    const connecting = this.pool.connect();
    const client = await untilAborted(connecting, deadline).catch((error) => {
      connecting.then((late) => late.release(), ignore);
      throw error;
    });
    this.hasConnected = true;
    client.on('error', ignore);
    let isBroken = false;
    try {
      return await untilAborted(work(client), deadline);
    } catch (error) {
      isBroken = deadline?.aborted || isDisconnection(error);
      throw error;
    } finally {
      client.off('error', ignore);
      client.release(isBroken);
    }
  }
}

function createPool(url: string, timeoutMs: number): PostgresPool & { end(): Promise<void> } {
  const { Pool } = requireOptional<typeof import('pg')>(() => require('pg'), 'toolwright/postgres', 'pg');
  return new Pool({
    connectionString: url.trim(),
    connectionTimeoutMillis: timeoutMs,
    keepAlive: true,
    allowExitOnIdle: true,
  });
}

/** pg gives no code when a connection ends without a word from the server. */
function isDisconnection(error: unknown): boolean {
  return (
    DISCONNECTED.test(codeOfError(error)) || /^Connection terminated|not queryable/.test((error as Error)?.message)
  );
}

/** Without a listener, a broken connection would end the process. The pool drops it, and a statement on it rejects. */
function ignore(): void {}
