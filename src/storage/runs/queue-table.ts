import { digest } from '../paths';
import type { Queries } from '../sql/database';
import type { RunData, SentRun } from './run-address';

/** How long a client has to tell Temporal of a run before a worker does. */
export const DELIVERY_MS = 3000;
/** A run that has not ended is delivered again this often, in case its workflow was terminated or lost. */
const REMINDER_MS = 60_000;
const BATCH = 200;

export interface NewRun<Data extends RunData> extends SentRun {
  /** What every step needs. It is erased when the run ends. */
  options: Data['options'];
  /** What only the first step needs. It is erased once the thread has it. */
  opening: Data['opening'];
  messageId?: string;
}

interface QueuedRun {
  id: string;
  cancelled: boolean;
}

/** The runs of one task queue, in the order of their arrival, and when Temporal is to be told of them. */
export class QueueTable<Data extends RunData> {
  constructor(
    private readonly database: Queries,
    private readonly queue: string,
  ) {}

  /** Gives the id of the run, which is that of an earlier one if that has the same message under way. */
  async add({ id, address, options, opening, messageId }: NewRun<Data>, workflow: string): Promise<string> {
    const message = messageId === undefined ? null : digest(JSON.stringify(messageId));
    const added = await this.database.query(
      `INSERT INTO toolwright_runs (id, queue, workflow, message, address, options, opening, temporary, deliver_at)
       VALUES ($id, $queue, $workflow, $message, $address, $options, $opening, $temporary, $now + ${DELIVERY_MS})
       ON CONFLICT DO NOTHING RETURNING 1`,
      {
        id,
        workflow,
        message,
        queue: this.queue,
        address: JSON.stringify(address),
        options: JSON.stringify(options),
        opening: JSON.stringify(opening),
        temporary: String(address.threadId === undefined),
      },
    );
    if (added.length > 0 || message === null) return id;
    return (await this.last('workflow = $workflow AND message = $message', { workflow, message }))?.id ?? id;
  }

  /** Gives the run's workflow, if it was still open. One that no worker has started ends here and now, with the failure. */
  async markCancelled(id: string, failure: Data['failure']): Promise<string | undefined> {
    const [run] = await this.database.query<{ workflow: string }>(
      `UPDATE toolwright_runs SET cancelled = true, deliver_at = $now + ${DELIVERY_MS},
         opening = CASE WHEN lease IS NOT NULL THEN opening END,
         options = CASE WHEN lease IS NOT NULL THEN options END,
         failure = CASE WHEN lease IS NULL THEN $failure ELSE failure END,
         ended_at = CASE WHEN lease IS NULL THEN $now END
       WHERE id = $id AND ended_at IS NULL RETURNING workflow`,
      { id, failure: JSON.stringify(failure) },
    );
    return run?.workflow;
  }

  find(id: string): Promise<SentRun | undefined> {
    return this.last('id = $id', { id });
  }

  latest(workflow: string): Promise<SentRun | undefined> {
    return this.last('workflow = $workflow', { workflow });
  }

  /** The runs of a workflow that have not ended, in order. */
  open(workflow: string): Promise<QueuedRun[]> {
    return this.database.query(
      `SELECT id, cancelled FROM toolwright_runs WHERE workflow = $workflow AND ended_at IS NULL
       ORDER BY number LIMIT ${BATCH}`,
      { workflow },
    );
  }

  /** A run that has been cancelled since stays due. */
  async markDelivered(runs: QueuedRun[]): Promise<void> {
    await this.database.query(
      `UPDATE toolwright_runs SET deliver_at = $now + ${REMINDER_MS}
       WHERE id = ANY($ids::text[]) AND cancelled = (id = ANY($cancelled::text[]))`,
      { ids: runs.map(({ id }) => id), cancelled: runs.filter((run) => run.cancelled).map(({ id }) => id) },
    );
  }

  async overdueWorkflows(): Promise<string[]> {
    const rows = await this.database.query<{ workflow: string }>(
      `SELECT workflow FROM toolwright_runs WHERE queue = $queue AND ended_at IS NULL AND deliver_at <= $now
       GROUP BY workflow ORDER BY max(deliver_at) DESC LIMIT ${BATCH}`,
      { queue: this.queue },
    );
    return rows.map((row) => row.workflow);
  }

  /** Removes the runs that ended more than `keepMs` ago, with their events and their temporary threads. */
  async removeExpired(keepMs: number): Promise<void> {
    const sql = `
      WITH removed AS (
        DELETE FROM toolwright_runs WHERE id IN (
          SELECT id FROM toolwright_runs WHERE queue = $queue AND ended_at < $now - $keepMs
          LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
        ) RETURNING thread, temporary
      ), threads AS (DELETE FROM toolwright_threads WHERE number IN (SELECT thread FROM removed WHERE temporary))
      SELECT 1 FROM removed`;
    while ((await this.database.query(sql, { queue: this.queue, keepMs })).length === BATCH);
  }

  private async last(condition: string, parameters: Record<string, string>): Promise<SentRun | undefined> {
    const [run] = await this.database.query<{ id: string; address: string }>(
      `SELECT id, address FROM toolwright_runs WHERE queue = $queue AND ${condition} ORDER BY number DESC LIMIT 1`,
      { ...parameters, queue: this.queue },
    );
    return run && { id: run.id, address: JSON.parse(run.address) };
  }
}
