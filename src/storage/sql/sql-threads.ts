import type { ListThreadsOptions } from '../../runtime/threads';
import type { Page } from '../input';
import { STATUSES } from '../threads/thread-table';
import type {
  Appended,
  Batch,
  Claim,
  Holder,
  Labels,
  LeaseRow,
  LeaseStatus,
  ThreadRow,
  ThreadTable,
} from '../threads/thread-table';
import { expand } from './abbreviations';
import type { Database, Parameters } from './database';
import { scopeStart } from './tables';

/** A waiter renews its reservation several times in this span, and one that has died delays the others no longer. */
const RESERVATION_MS = 1000;
/** A thread without a record is kept this long after its lease ran out, in case the holder wakes. */
const ABANDONED_MS = 86_400_000;

/** Holders that share a lease may differ in `leaseMs`, and each counts on its own. */
const RENEW = 'lease_until = CASE WHEN lease_until > $now + $leaseMs THEN lease_until ELSE $now + $leaseMs END';
const LEASE_ROW = 'lease_token AS token, cancelled_token AS "cancelledToken"';
const REMAINING = 'lease_until - $now AS "remainingMs"';
const THREAD_ROW = 'scope, id, status, title, metadata, created_at AS "createdAt", updated_at AS "updatedAt"';

/** The time is in two indexes, so within a run it moves once a second. PostgreSQL can then update the row in place. */
const TOUCH = `updated_at = CASE
  WHEN status = 'running' AND $status = 'running' AND record_count > 0 AND updated_at > $now - 1000 THEN updated_at
  ELSE $now END`;

/** The first half of an append: it checks the lease, locks the thread and makes room for `$count` records. */
export const EXTEND_THREAD = `
  UPDATE toolwright_threads SET ${RENEW}, status = $status, title = coalesce(nullif(title, $outdated), $title),
    record_count = record_count + $count, ${TOUCH},
    created_at = CASE WHEN record_count = 0 THEN $now ELSE created_at END
  WHERE path = $path AND lease_token = $token RETURNING number, record_count AS length, ${LEASE_ROW}`;

export class SqlThreads implements ThreadTable {
  constructor(private readonly database: Database) {}

  take(claim: Claim): Promise<boolean> {
    return this.changes(
      `INSERT INTO toolwright_threads AS thread (path, scope, id, lease_token, owner, lease_until)
       VALUES ($path, $scope, $id, $token, $owner, $now + $leaseMs)
       ON CONFLICT (path) DO UPDATE SET
         lease_token = $token, owner = $owner, lease_until = excluded.lease_until, next_token = NULL, next_until = 0
       WHERE thread.lease_token = $token
         OR thread.lease_until <= $now AND (thread.next_until <= $now OR thread.next_token = $token)`,
      { ...claim },
    );
  }

  join(claim: Claim): Promise<LeaseRow | undefined> {
    const sql = `UPDATE toolwright_threads SET ${RENEW} WHERE path = $path AND owner = $owner RETURNING ${LEASE_ROW}`;
    return this.one(sql, { ...claim });
  }

  async reserve(holder: Holder, waitedMs: number): Promise<void> {
    await this.database.query(
      `UPDATE toolwright_threads SET next_token = $token, next_since = $now - $waitedMs, next_until = $now + ${RESERVATION_MS}
       WHERE path = $path AND CASE
         WHEN next_token = $token THEN next_until < $now + ${RESERVATION_MS * 0.75}
         ELSE next_until <= $now OR next_since > $now - $waitedMs END`,
      { ...holder, waitedMs },
    );
  }

  renew(holder: Holder): Promise<LeaseRow | undefined> {
    const sql = `UPDATE toolwright_threads SET ${RENEW} WHERE path = $path AND lease_token = $token RETURNING ${LEASE_ROW}`;
    return this.one(sql, { ...holder });
  }

  async release({ path, token }: Holder): Promise<void> {
    const update = (changes: string, column: string): Promise<{ record_count: number } | undefined> =>
      this.one(
        `UPDATE toolwright_threads SET ${changes} WHERE path = $path AND ${column} = $token RETURNING record_count`,
        { path, token },
      );
    const thread =
      (await update('lease_token = NULL, cancelled_token = NULL, owner = NULL, lease_until = 0', 'lease_token')) ??
      (await update('next_token = NULL, next_until = 0', 'next_token'));
    if (thread?.record_count !== 0) return;
    await this.database.query(
      'DELETE FROM toolwright_threads WHERE path = $path AND record_count = 0 AND lease_token IS NULL AND next_until <= $now',
      { path },
    );
  }

  lease(path: string): Promise<LeaseStatus | undefined> {
    const sql = `SELECT lease_token AS token, ${REMAINING} FROM toolwright_threads WHERE path = $path AND lease_token IS NOT NULL`;
    return this.one(sql, { path });
  }

  cancel(path: string): Promise<LeaseStatus | undefined> {
    return this.one(
      `UPDATE toolwright_threads SET cancelled_token = lease_token WHERE path = $path AND lease_token IS NOT NULL
       RETURNING lease_token AS token, ${REMAINING}`,
      { path },
    );
  }

  async cancelledTokens(): Promise<string[]> {
    const rows = await this.database.query<{ token: string }>(
      'SELECT cancelled_token AS token FROM toolwright_threads WHERE cancelled_token IS NOT NULL AND lease_until > $now',
    );
    return rows.map((row) => row.token);
  }

  append(holder: Holder, batch: Batch): Promise<Appended> {
    return this.database.append(holder, batch);
  }

  async read(path: string, skip: number): Promise<string[]> {
    const thread = (column: string): string => `(SELECT ${column} FROM toolwright_threads WHERE path = $path)`;
    const rows = await this.database.query<{ record: string; old: boolean | number }>(
      `SELECT record, position < ${thread('abbreviated')} AS old FROM toolwright_records
       WHERE thread = ${thread('number')} AND position >= CAST($skip AS bigint) ORDER BY position`,
      { path, skip },
    );
    return rows.map(({ record, old }) => (old ? expand(record) : record));
  }

  /** The indexes start with the status, so that two of them serve every filter. The latest of each status are merged. */
  list({ scope, status }: ListThreadsOptions, page: Page): Promise<ThreadRow[]> {
    const inScope = scope ? `AND ${scopeStart('scope')} = ${scopeStart('$scope')} AND scope = $scope` : '';
    const latest = STATUSES.filter((each) => !status || each === status).map(
      (each) => `SELECT * FROM (
        SELECT number, updated_at FROM toolwright_threads
        WHERE status = '${each}' AND updated_at IS NOT NULL AND record_count > 0 ${inScope}
        ORDER BY updated_at DESC, number DESC LIMIT $end
      ) AS latest`,
    );
    return this.database.query(
      `SELECT ${THREAD_ROW} FROM toolwright_threads WHERE number IN (
         SELECT number FROM (${latest.join(' UNION ALL ')}) AS merged
         ORDER BY updated_at DESC, number DESC LIMIT $limit OFFSET $offset
       ) ORDER BY updated_at DESC, number DESC`,
      { ...page, end: page.offset + page.limit, scope: JSON.stringify(scope ?? null) },
    );
  }

  describe(path: string): Promise<(ThreadRow & { remainingMs: number }) | undefined> {
    const sql = `SELECT ${THREAD_ROW}, ${REMAINING} FROM toolwright_threads WHERE path = $path AND record_count > 0`;
    return this.one(sql, { path });
  }

  update(path: string, labels: Labels): Promise<boolean> {
    return this.changes(
      `UPDATE toolwright_threads SET title = coalesce($title, title), metadata = coalesce($metadata, metadata)
       WHERE path = $path AND record_count > 0`,
      { path, ...labels },
    );
  }

  async delete(path: string): Promise<boolean> {
    const sql = 'DELETE FROM toolwright_threads WHERE path = $path RETURNING record_count';
    const thread = await this.one<{ record_count: number }>(sql, { path });
    return Boolean(thread?.record_count);
  }

  /** Removes what processes left that died before their first record, or with a lock. */
  async sweep(): Promise<void> {
    await this.database.query(
      `DELETE FROM toolwright_threads
       WHERE status = 'running' AND record_count = 0 AND lease_until < $now - ${ABANDONED_MS} AND next_until <= $now`,
    );
  }

  private async one<Row>(sql: string, parameters: Parameters): Promise<Row | undefined> {
    return (await this.database.query<Row>(sql, parameters))[0];
  }

  private async changes(sql: string, parameters: Parameters): Promise<boolean> {
    return (await this.one(`${sql} RETURNING 1`, parameters)) !== undefined;
  }
}
