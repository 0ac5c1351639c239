import type { ThreadRef } from '../../runtime/threads';
import { pathOf } from '../paths';
import type { Queries } from '../sql/database';
import { pause } from '../time';
import { refOf } from './run-address';
import type { RunData, SentRun } from './run-address';

/** A run that has not ended, as a step finds it. */
export interface OpenRun<Data extends RunData> extends SentRun {
  ref: ThreadRef;
  options: Data['options'];
  /** Absent once the run has begun. */
  opening?: Data['opening'];
  /** The `runId` of the turn that it works on. Absent until it has begun. */
  turn?: string;
  cancelled: boolean;
  failure?: Data['failure'];
}

/** How far a run has come, at one moment. */
export interface RunStatus {
  id: string;
  cancelled: boolean;
  hasEnded: boolean;
  turn: string | null;
  /** The place of its first record in the thread. */
  firstRecord: number;
  /** The length of the thread: 0 until the run has begun, and fixed once it has ended. */
  length: number;
  batches: number;
  /** As JSON, once the run has ended. */
  failure: string | null;
}

/** Deleting the thread then deletes the run. One without a record is about to vanish, and would take the run with it. */
const LINK_THREAD = 'thread = (SELECT number FROM toolwright_threads WHERE path = $path AND record_count > 0)';

/** The progress of runs, which steps write and clients read. */
export class RunTable<Data extends RunData> {
  constructor(private readonly database: Queries) {}

  async open(id: string): Promise<OpenRun<Data> | undefined> {
    const [row] = await this.database.query<Record<string, string | null> & { cancelled: boolean }>(
      'SELECT address, options, opening, turn, cancelled, failure FROM toolwright_runs WHERE id = $id AND ended_at IS NULL',
      { id },
    );
    if (!row) return undefined;
    const [address, options, opening, failure] = [row.address, row.options, row.opening, row.failure].map((json) =>
      json === null ? undefined : JSON.parse(json),
    );
    const { cancelled, turn } = row;
    return { id, address, ref: refOf({ id, address }), options, opening, turn: turn ?? undefined, cancelled, failure };
  }

  /** Notes where the run starts in its thread, and gives that place. An earlier attempt under the same lease wins. */
  async markStarted(id: string, lease: string, length: number): Promise<number | undefined> {
    const [row] = await this.database.query<{ first_record: number }>(
      `UPDATE toolwright_runs SET lease = $lease, first_record = CASE WHEN lease = $lease THEN first_record ELSE $length END
       WHERE id = $id AND ended_at IS NULL RETURNING first_record`,
      { id, lease, length },
    );
    return row?.first_record;
  }

  async markBegun({ id, ref }: OpenRun<Data>, turn: string): Promise<void> {
    const sql = `UPDATE toolwright_runs SET turn = $turn, opening = NULL, ${LINK_THREAD} WHERE id = $id`;
    await this.database.query(sql, { id, turn, path: pathOf(ref.scope, ref.id) });
  }

  /** Of the calls of a round that fail, the earliest counts. */
  async markFailed(id: string, failure: Data['failure'], call = 0): Promise<void> {
    await this.database.query(
      `UPDATE toolwright_runs SET failure = $failure, failed_call = $call
       WHERE id = $id AND ended_at IS NULL AND (failure IS NULL OR failed_call > $call)`,
      { id, call, failure: JSON.stringify(failure) },
    );
  }

  /** Does nothing, and says so, if the run has been cancelled since it was read. */
  async markEnded(
    run: OpenRun<Data>,
    { length, failure }: { length?: number; failure?: Data['failure'] },
  ): Promise<boolean> {
    const rows = await this.database.query(
      `UPDATE toolwright_runs SET ended_at = $now, length = coalesce($length::integer, 0), failure = $failure,
         options = NULL, opening = NULL, ${LINK_THREAD}
       WHERE id = $id AND ended_at IS NULL AND cancelled = $cancelled RETURNING 1`,
      {
        id: run.id,
        path: pathOf(run.ref.scope, run.ref.id),
        cancelled: String(run.cancelled),
        length: length ?? null,
        failure: failure ? JSON.stringify(failure) : null,
      },
    );
    return rows.length > 0;
  }

  /** Counted here and not by Temporal, so that the attempts made while the database is away are free. */
  async countRetry(id: string, step: string): Promise<number> {
    const [row] = await this.database.query<{ count: number }>(
      `UPDATE toolwright_runs
       SET retries = retries || jsonb_build_object($step::text, coalesce((retries ->> $step)::integer, 0) + 1)
       WHERE id = $id RETURNING (retries ->> $step)::integer AS count`,
      { id, step },
    );
    return row?.count ?? 0;
  }

  /**
   * The counter is in the run's row, so that batches become visible in the order of their numbers. A batch whose key
   * is there already only uses up a number.
   */
  async addEvents(id: string, key: string, events: Data['event'][]): Promise<void> {
    await this.database.query(
      `WITH run AS (UPDATE toolwright_runs SET batches = batches + 1 WHERE id = $id AND ended_at IS NULL RETURNING id, batches)
       INSERT INTO toolwright_run_events SELECT id, batches, $body, $key FROM run ON CONFLICT DO NOTHING`,
      { id, key, body: JSON.stringify(events) },
    );
  }

  async events(id: string, { after = 0, upTo = 2 ** 31 - 1 } = {}): Promise<Data['event'][]> {
    const rows = await this.database.query<{ body: string }>(
      'SELECT body FROM toolwright_run_events WHERE run = $id AND batch > $after AND batch <= $upTo ORDER BY batch',
      { id, after, upTo },
    );
    return rows.flatMap(({ body }) => JSON.parse(body));
  }

  statuses(ids: string[]): Promise<RunStatus[]> {
    return this.database.query(
      `SELECT run.id, cancelled, ended_at IS NOT NULL AS "hasEnded", turn, first_record AS "firstRecord", batches,
         coalesce(run.length, thread.record_count, 0) AS length, CASE WHEN ended_at IS NOT NULL THEN failure END AS failure
       FROM toolwright_runs AS run LEFT JOIN toolwright_threads AS thread ON thread.number = run.thread
       WHERE run.id = ANY($ids::text[])`,
      { ids },
    );
  }

  async untilReachable(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !(await this.database.query('SELECT 1').catch(() => {}))) await pause(500);
  }
}
