import type { Client } from '@temporalio/client';
import { KeyedSemaphore } from '../async/keyed-semaphore';
import type { ThreadRef } from '../runtime/threads';
import { digest } from '../storage/paths';
import { DELIVERY_MS } from '../storage/runs/queue-table';
import type { NewRun, QueueTable } from '../storage/runs/queue-table';
import { refOf } from '../storage/runs/run-address';
import type { SentRun } from '../storage/runs/run-address';
import type { TemporalSettings } from './options';
import type { Stored } from './run-request';
import { CANCELLED } from './stored-error';
import type { QueuedRun, ThreadWorkflow } from './protocol';

/**
 * Gets runs to their workflows. A run is accepted by one write to PostgreSQL, and Temporal is told afterwards:
 * by the client, or by a worker if the client could not. Telling it twice does no harm.
 */
export class RunQueue {
  private readonly lines = new KeyedSemaphore();

  constructor(
    readonly table: QueueTable<Stored>,
    private readonly temporal: Client,
    private readonly settings: TemporalSettings,
  ) {}

  /** Gives the id of the run, which is that of an earlier one if that has the same message under way. */
  async add(run: NewRun<Stored>): Promise<string> {
    const workflow = this.workflowOf(refOf(run));
    const id = await this.lines.run(() => this.table.add(run, workflow), workflow);
    await this.deliver(workflow).catch(warnOfDelay);
    return id;
  }

  /** Every step reads the mark, so it holds whether or not Temporal hears of it. Says whether the run was still open. */
  async cancel(id: string): Promise<boolean> {
    const workflow = await this.table.markCancelled(id, CANCELLED);
    if (workflow) await this.deliver(workflow).catch(warnOfDelay);
    return workflow !== undefined;
  }

  /** Cancels the run whose turn it is, if there is one. */
  async cancelFirst(thread: ThreadRef): Promise<boolean> {
    const [first] = await this.table.open(this.workflowOf(thread));
    return first ? this.cancel(first.id) : false;
  }

  latest(thread: ThreadRef): Promise<SentRun | undefined> {
    return this.table.latest(this.workflowOf(thread));
  }

  /** Delivers what clients left undelivered. */
  async deliverOverdue(): Promise<void> {
    for (const workflow of await this.table.overdueWorkflows()) await this.deliver(workflow);
  }

  /** A digest, so that Temporal learns the name of no tenant or thread. */
  private workflowOf({ scope, id }: ThreadRef): string {
    return `toolwright-${digest(JSON.stringify([this.settings.taskQueue, scope, id]))}`;
  }

  /** Sends all the open runs of a thread in order, so that none overtakes one whose delivery failed. */
  private async deliver(workflowId: string): Promise<void> {
    const { table, temporal, settings } = this;
    const runs = await table.open(workflowId);
    if (runs.length === 0) return;
    await temporal.withDeadline(Date.now() + 2 * DELIVERY_MS, () =>
      temporal.workflow.signalWithStart<ThreadWorkflow, [QueuedRun[]]>('toolwrightThread', {
        workflowId,
        taskQueue: settings.taskQueue,
        args: [{ takeoverMs: settings.takeoverMs, queue: [] }],
        signal: 'runs',
        signalArgs: [runs],
      }),
    );
    await table.markDelivered(runs);
  }
}

function warnOfDelay(error: Error): void {
  process.emitWarning(`toolwright could not tell Temporal of a run, and left that to the workers: ${error.message}`);
}
