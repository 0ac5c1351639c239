import { StorageError } from '../../errors';
import { untilAborted } from '../../async/abort';
import type { ThreadStatus } from '../../runtime/threads';
import type { DatabaseOptions } from '../options';
import { Calls } from '../sql/calls';
import { codeOfError, databaseFailure, numberParameters } from '../sql/database';
import type { Database, Parameters } from '../sql/database';
import { EXTEND_THREAD } from '../sql/sql-threads';
import type { Appended, RecordRow, Tenure } from '../threads/thread-table';
import { pause } from '../time';
import { POSTGRES_TABLES, postgresDialect } from './dialect';
import type { PostgresPool } from './pool';

const NOW = '(extract(epoch FROM statement_timestamp()) * 1000)::float8';
const UNIQUE_VIOLATION = '23505';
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
  SELECT length FROM thread`;

/** Every call is one message that the server completes alone, so a process that freezes holds no lock. */
export class PostgresDatabase implements Database {
  readonly dialect = postgresDialect;
  private readonly calls: Calls;
  private hasConnected = false;

  /** @param endPool Given only for a pool of our own. */
  constructor(
    private readonly pool: PostgresPool,
    options: DatabaseOptions,
    private readonly endPool?: () => Promise<void>,
  ) {
    this.calls = new Calls('PostgreSQL', options);
    pool.on('error', ignore);
  }

  query<Row>(sql: string, parameters: Parameters = {}): Promise<Row[]> {
    return this.calls.run(() => this.sendWithRetries<Row>(sql, parameters));
  }

  async createTables(): Promise<void> {
    await this.query(POSTGRES_TABLES);
  }

  append(tenure: Tenure, records: RecordRow[], status: ThreadStatus): Promise<Appended> {
    const keys = records.map((record) => record.key);
    const bodies = records.map((record) => record.body);
    const parameters = { ...tenure, status, keys, bodies, count: records.length };
    return this.calls.run(async () => {
      try {
        const [thread] = await this.sendWithRetries<{ length: number }>(APPEND, parameters);
        return thread?.length ?? 'lease lost';
      } catch (error) {
        if (codeOfError(error) === UNIQUE_VIOLATION) return 'key taken';
        throw error;
      }
    });
  }

  async close(): Promise<void> {
    await this.calls.close();
    if (!this.endPool) return void this.pool.off('error', ignore);
    await untilAborted(this.endPool(), AbortSignal.timeout(Math.ceil(this.calls.timeoutMs))).catch(ignore);
  }

  private async sendWithRetries<Row>(sql: string, parameters: Parameters): Promise<Row[]> {
    const { text, names } = numberParameters(sql.replaceAll('$now', NOW), '$');
    const values = names.map((name) => parameters[name]);
    const { timeoutMs } = this.calls;
    const deadline = new AbortController();
    const giveUp = (): void => deadline.abort(new StorageError(`PostgreSQL gave no answer within ${timeoutMs} ms.`));
    const timer = setTimeout(giveUp, timeoutMs);
    const pauses = [...RECONNECT_PAUSES_MS];
    let disconnection: unknown;
    try {
      for (;;) {
        try {
          return (await this.send(text, values, deadline.signal)) as Row[];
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

  private async send(text: string, values: unknown[], deadline: AbortSignal): Promise<unknown[]> {
    const connecting = this.pool.connect();
    const client = await untilAborted(connecting, deadline).catch((error) => {
      connecting.then((late) => late.release(), ignore);
      throw error;
    });
    this.hasConnected = true;
    client.on('error', ignore);
    let isBroken = false;
    try {
      return (await untilAborted(client.query(text, values), deadline)).rows;
    } catch (error) {
      isBroken = deadline.aborted || isDisconnection(error);
      throw error;
    } finally {
      client.off('error', ignore);
      client.release(isBroken);
    }
  }
}

/** pg gives no code when a connection ends without a word from the server. */
function isDisconnection(error: unknown): boolean {
  return (
    DISCONNECTED.test(codeOfError(error)) || /^Connection terminated|not queryable/.test((error as Error)?.message)
  );
}

/** Without a listener, a broken connection would end the process. The pool drops it, and a statement on it rejects. */
function ignore(): void {}
