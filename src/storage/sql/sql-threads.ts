import type { ListThreadsOptions, ThreadStatus } from '../../runtime/threads';
import type { Page } from '../input';
import { pathRange } from '../paths';
import type { Appended, Claim, RecordRow, Tenure, ThreadRow, ThreadTable } from '../threads/thread-table';
import { abbreviate, expand } from './abbreviations';
import type { Database, Parameters } from './database';

/** A waiter renews its reservation several times in this span, and one that has died delays the others no longer. */
const RESERVATION_MS = 1000;
/** A thread without a record is kept this long after its lease ran out, in case the holder wakes. */
const ABANDONED_MS = 86_400_000;

/** Holders that share a lease may differ in `leaseMs`, and each counts on its own. */
const RENEW = 'lease_until = CASE WHEN lease_until > $now + $leaseMs THEN lease_until ELSE $now + $leaseMs END';

/** The first half of an append: it checks the lease, locks the thread and makes room for `$count` records. */
export const EXTEND_THREAD = `
  UPDATE toolwright_threads SET ${RENEW}, status = $status, length = length + $count, updated_at = $now,
    created_at = CASE WHEN length = 0 THEN $now ELSE created_at END
  WHERE path = $path AND token = $token RETURNING number, length`;

export class SqlThreads implements ThreadTable {
  constructor(private readonly database: Database) {}

  take(claim: Claim): Promise<boolean> {
    return this.changes(
      `INSERT INTO toolwright_threads AS thread (path, scope, id, token, owner, lease_until)
       VALUES ($path, $scope, $id, $token, $owner, $now + $leaseMs)
       ON CONFLICT (path) DO UPDATE SET
         token = $token, owner = $owner, lease_until = excluded.lease_until, next_token = NULL, next_until = 0
       WHERE thread.token = $token
         OR thread.lease_until <= $now AND (thread.next_until <= $now OR thread.next_token = $token)`,
      { ...claim },
    );
  }

  async join(claim: Claim): Promise<string | undefined> {
    const sql = `UPDATE toolwright_threads SET ${RENEW} WHERE path = $path AND owner = $owner RETURNING token`;
    return (await this.database.query<{ token: string }>(sql, { ...claim }))[0]?.token;
  }

  async reserve(tenure: Tenure, waitedMs: number): Promise<void> {
    await this.database.query(
      `UPDATE toolwright_threads SET next_token = $token, next_since = $now - $waitedMs, next_until = $now + ${RESERVATION_MS}
       WHERE path = $path AND CASE
         WHEN next_token = $token THEN next_until < $now + ${RESERVATION_MS * 0.75}
         ELSE next_until <= $now OR next_since > $now - $waitedMs END`,
      { ...tenure, waitedMs },
    );
  }

  renew(tenure: Tenure): Promise<boolean> {
    return this.changes(`UPDATE toolwright_threads SET ${RENEW} WHERE path = $path AND token = $token`, { ...tenure });
  }

  async release({ path, token }: Tenure): Promise<void> {
    const update = (changes: string, column: string): Promise<{ length: number }[]> =>
      this.database.query(
        `UPDATE toolwright_threads SET ${changes} WHERE path = $path AND ${column} = $token RETURNING length`,
        { path, token },
      );
    let [thread] = await update('token = NULL, owner = NULL, lease_until = 0', 'token');
    if (!thread) [thread] = await update('next_token = NULL, next_until = 0', 'next_token');
    if (thread?.length !== 0) return;
    await this.database.query(
      'DELETE FROM toolwright_threads WHERE path = $path AND length = 0 AND token IS NULL AND next_until <= $now',
      { path },
    );
  }

  append(tenure: Tenure, records: RecordRow[], status: ThreadStatus): Promise<Appended> {
    const rows = records.map(({ key, body }) => ({ key, body: abbreviate(body) }));
    return this.database.append(tenure, rows, status);
  }

  async read(path: string, skip: number): Promise<string[]> {
    const rows = await this.database.query<{ body: string }>(
      `SELECT body FROM toolwright_records
       WHERE thread = (SELECT number FROM toolwright_threads WHERE path = $path) AND position >= CAST($skip AS bigint)
       ORDER BY position`,
      { path, skip },
    );
    return rows.map((row) => expand(row.body));
  }

  list({ scope, status }: ListThreadsOptions, page: Page): Promise<ThreadRow[]> {
    return this.database.query(
      `SELECT scope, id, status, created_at AS "createdAt", updated_at AS "updatedAt" FROM toolwright_threads
       WHERE length > 0 ${status ? 'AND status = $status' : ''}
         ${scope ? 'AND path >= $from AND path < $to AND scope = $scope' : ''}
       ORDER BY updated_at DESC, number DESC LIMIT $limit OFFSET $offset`,
      { ...page, ...(status && { status }), ...(scope && { ...pathRange(scope), scope: JSON.stringify(scope) }) },
    );
  }

  async delete(path: string): Promise<boolean> {
    const sql = 'DELETE FROM toolwright_threads WHERE path = $path RETURNING length';
    const [thread] = await this.database.query<{ length: number }>(sql, { path });
    return thread?.length > 0;
  }

  /** Removes what processes left that died before their first record. */
  async sweep(): Promise<void> {
    await this.database.query(
      `DELETE FROM toolwright_threads
       WHERE status = 'running' AND length = 0 AND lease_until < $now - ${ABANDONED_MS} AND next_until <= $now`,
    );
  }

  private async changes(sql: string, parameters: Parameters): Promise<boolean> {
    return (await this.database.query(`${sql} RETURNING 1`, parameters)).length > 0;
  }
}
