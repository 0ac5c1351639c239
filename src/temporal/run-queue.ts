import type { Client } from '@temporalio/client';
import { KeyedSemaphore } from '../async/keyed-semaphore';
import type { ThreadRef } from '../runtime/threads';
import { digest } from '../storage/paths';
import type { Database } from '../storage/sql/database';
import type { TemporalSettings } from './options';
import { refOf } from './run-request';
import type { NewRun, RunAddress } from './run-request';
import { CANCELLED } from './stored-error';
import type { QueuedRun, toolwrightThread } from './workflow';

/** How long a client has to tell Temporal of a run before a worker does. */
const DELIVERY_MS = 3000;
/** A run that has not ended is delivered again this often, in case its workflow was terminated or lost. */
const REMINDER_MS = 60_000;
const BATCH = 200;

/**
 * Gets runs to their workflows. A run is accepted by one write to PostgreSQL, and Temporal is told afterwards:
 * by the client, or by a worker if the client could not. Telling it twice does no harm.
 */
export class RunQueue {
  private readonly lines = new KeyedSemaphore();

  constructor(
    private readonly database: Database,
    private readonly temporal: Client,
    private readonly settings: TemporalSettings,
  ) {}

  /** Gives the id of the run, which is that of an earlier one if that has the same message under way. */
  async add(run: NewRun): Promise<string> {
    const workflow = this.workflowOf(refOf(run));
    const id = await this.lines.run(() => this.insert(run, workflow), workflow);
    await this.deliver(workflow).catch(warnOfDelay);
    return id;
  }

  /** Every step reads the mark, so it holds whether or not Temporal hears of it. Says whether the run was still open. */
  async cancel(id: string): Promise<boolean> {
    const workflow = await this.markCancelled(id);
    if (workflow) await this.deliver(workflow).catch(warnOfDelay);
    return workflow !== undefined;
  }

  /** A run that no worker has started ends here and now. */
  async markCancelled(id: string): Promise<string | undefined> {
    const [run] = await this.database.query<{ workflow: string }>(
      `UPDATE toolwright_runs SET cancelled = true, deliver_at = $now + ${DELIVERY_MS},
         opening = CASE WHEN lease IS NOT NULL THEN opening END,
         options = CASE WHEN lease IS NOT NULL THEN options END,
         failure = CASE WHEN lease IS NULL THEN $failure ELSE failure END,
         ended_at = CASE WHEN lease IS NULL THEN $now END
       WHERE id = $id AND ended_at IS NULL RETURNING workflow`,
      { id, failure: JSON.stringify(CANCELLED) },
    );
    return run?.workflow;
  }

  async find(id: string): Promise<{ id: string; address: RunAddress } | undefined> {
    return this.select('id = $id', { id });
  }

  async latest(thread: ThreadRef): Promise<{ id: string; address: RunAddress } | undefined> {
    return this.select('workflow = $workflow', { workflow: this.workflowOf(thread) });
  }

  /** Delivers what clients left undelivered. */
  async deliverOverdue(): Promise<void> {
    const overdue = await this.database.query<{ workflow: string }>(
      `SELECT workflow FROM toolwright_runs WHERE queue = $queue AND ended_at IS NULL AND deliver_at <= $now
       GROUP BY workflow ORDER BY max(deliver_at) DESC LIMIT ${BATCH}`,
      { queue: this.settings.taskQueue },
    );
    for (const { workflow } of overdue) await this.deliver(workflow);
  }

  /** Removes the runs that ended long ago, with their events and their temporary threads. */
  async removeExpired(): Promise<void> {
    const sql = `
      WITH removed AS (
        DELETE FROM toolwright_runs WHERE id IN (
          SELECT id FROM toolwright_runs WHERE queue = $queue AND ended_at < $now - $keepMs
          LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
        ) RETURNING thread, temporary
      ), threads AS (DELETE FROM toolwright_threads WHERE number IN (SELECT thread FROM removed WHERE temporary))
      SELECT 1 FROM removed`;
    const parameters = { queue: this.settings.taskQueue, keepMs: this.settings.keepRunsMs };
    while ((await this.database.query(sql, parameters)).length === BATCH);
  }

  /** A digest, so that Temporal learns the name of no tenant or thread. */
  private workflowOf({ scope, id }: ThreadRef): string {
    return `toolwright-${digest(JSON.stringify([this.settings.taskQueue, scope, id]))}`;
  }

  private async insert({ id, address, options, opening }: NewRun, workflow: string): Promise<string> {
    const message = opening.messageId === undefined ? null : digest(JSON.stringify(opening.messageId));
    const added = await this.database.query(
      `INSERT INTO toolwright_runs (id, queue, workflow, message, address, options, opening, temporary, deliver_at)
       VALUES ($id, $queue, $workflow, $message, $address, $options, $opening, $temporary, $now + ${DELIVERY_MS})
       ON CONFLICT DO NOTHING RETURNING 1`,
      {
        id,
        workflow,
        message,
        queue: this.settings.taskQueue,
        address: JSON.stringify(address),
        options: JSON.stringify(options),
        opening: JSON.stringify(opening),
        temporary: String(address.threadId === undefined),
      },
    );
    if (added.length > 0 || message === null) return id;
    return (await this.select('workflow = $workflow AND message = $message', { workflow, message }))?.id ?? id;
  }

  private async select(
    condition: string,
    parameters: Record<string, string>,
  ): Promise<{ id: string; address: RunAddress } | undefined> {
    const [run] = await this.database.query<{ id: string; address: string }>(
      `SELECT id, address FROM toolwright_runs WHERE queue = $queue AND ${condition} ORDER BY number DESC LIMIT 1`,
      { ...parameters, queue: this.settings.taskQueue },
    );
    return run && { id: run.id, address: JSON.parse(run.address) };
  }

  /** Sends all the open runs of a thread in order, so that none overtakes one whose delivery failed. */
  private async deliver(workflowId: string): Promise<void> {
    const { database, temporal, settings } = this;
    const runs = await database.query<QueuedRun>(
      `SELECT id, cancelled FROM toolwright_runs WHERE workflow = $workflowId AND ended_at IS NULL
       ORDER BY number LIMIT ${BATCH}`,
      { workflowId },
    );
    if (runs.length === 0) return;
    await temporal.withDeadline(Date.now() + 2 * DELIVERY_MS, () =>
      temporal.workflow.signalWithStart<typeof toolwrightThread, [QueuedRun[]]>('toolwrightThread', {
        workflowId,
        taskQueue: settings.taskQueue,
        args: [{ takeoverMs: settings.takeoverMs, queue: [] }],
        signal: 'runs',
        signalArgs: [runs],
      }),
    );
    await database.query(
      `UPDATE toolwright_runs SET deliver_at = $now + ${REMINDER_MS}
       WHERE id = ANY($ids::text[]) AND cancelled = (id = ANY($cancelled::text[]))`,
      { ids: runs.map(({ id }) => id), cancelled: runs.filter((run) => run.cancelled).map(({ id }) => id) },
    );
  }
}

function warnOfDelay(error: Error): void {
  process.emitWarning(`toolwright could not tell Temporal of a run, and left that to the workers: ${error.message}`);
}
