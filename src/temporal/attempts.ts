import { onAbort } from '../async/abort';
import type { ThreadLease, Threads } from '../runtime/threads';
import { RunStopped } from './held-runs';
import { HIDDEN_SCOPE } from './run-database';
import type { RunQueue } from './run-queue';
import type { OpenRun, RunTable } from './run-table';
import type { RunWatcher } from './run-watcher';
import { storedError } from './stored-error';

const HEARTBEAT_MS = 500;

/** One try at one step, with the run's thread held. */
export interface Attempt {
  open: OpenRun;
  lease: ThreadLease;
  signal: AbortSignal;
  /** From 1. */
  number: number;
}

/** Asks for another attempt after a pause. */
export class TryLater extends Error {
  constructor(
    override readonly cause: unknown,
    readonly delayMs: number,
  ) {
    super();
  }
}

export interface AttemptParts {
  threads: Threads;
  /** Gives each step a lease of its own, as long as `takeoverMs`. */
  stepLeases: Threads;
  queue: RunQueue;
  table: RunTable;
  watcher: RunWatcher;
  shutdown: AbortController;
}

/**
 * Runs a step inside its activity. Temporal also gives up on healthy workers, as after its own restart, so it only
 * decides when to try again: the earlier attempt goes on, and the later one waits, for as long as the step's lease holds.
 *
 * @returns `'ended'` if the run is over, and `'stopped'` if it was cancelled meanwhile.
 */
export async function attempt<Value>(
  { threads, stepLeases, queue, table, watcher, shutdown }: AttemptParts,
  { runId, step, cancelled }: { runId: string; step: string; cancelled?: boolean },
  work: (attempt: Attempt) => Promise<Value>,
): Promise<Value | 'ended' | 'stopped'> {
  const { ApplicationFailure, Context } = require('@temporalio/activity') as typeof import('@temporalio/activity');
  const activity = Context.current();
  const controller = new AbortController();
  const { signal } = controller;
  const follow = (from: AbortSignal): (() => void) => onAbort(from, () => controller.abort(from.reason));
  const heartbeat = setInterval(() => activity.heartbeat(), HEARTBEAT_MS);
  const unlink = follow(shutdown.signal);
  onAbort(activity.cancellationSignal, () => activity.cancellationDetails?.workerShutdown && shutdown.abort());

  let stepLease: ThreadLease | undefined;
  let lease: ThreadLease | undefined;
  let keepMs = 0;
  try {
    // If the workflow itself was cancelled, nobody has written the mark yet.
    if (cancelled) await queue.markCancelled(runId);
    const stepRef = { scope: HIDDEN_SCOPE, id: `${runId}/${step}` };
    stepLease = await stepLeases.acquire(stepRef, { signal: activity.cancellationSignal });
    follow(stepLease.lost);
    const open = await table.open(runId);
    if (!open) return 'ended';
    watcher
      .until(runId, (status) => status.cancelled !== open.cancelled, signal)
      .then(() => controller.abort(new RunStopped()))
      .catch(() => {});

    const { attempt: tries, workflowExecution, activityId } = activity.info;
    const retries = tries > 1 ? await table.countRetry(runId, `${workflowExecution?.runId}/${activityId}`) : 0;
    lease = await threads.acquire(open.ref, { owner: runId, signal });
    follow(lease.lost);
    return await work({ open, lease, signal, number: retries + 1 });
  } catch (error) {
    if (error instanceof RunStopped || signal.reason instanceof RunStopped) return 'stopped';
    const isCancelled = activity.cancellationSignal.aborted && !stepLease;
    if (isCancelled) throw activity.cancellationSignal.reason;
    if (error instanceof TryLater) keepMs = error.delayMs;
    // Temporal keeps what an activity throws, so it gets the class alone.
    const type = storedError(error instanceof TryLater ? error.cause : error).kind ?? 'Error';
    throw ApplicationFailure.create({
      type,
      message: 'The step will be tried again.',
      nextRetryDelay: keepMs || undefined,
    });
  } finally {
    unlink();
    controller.abort();
    // The thread stays the run's through a pause that is longer than its lease.
    if (keepMs > 0) setTimeout(() => lease?.leave(), keepMs).unref();
    else lease?.leave();
    await stepLease?.release();
    clearInterval(heartbeat);
  }
}
