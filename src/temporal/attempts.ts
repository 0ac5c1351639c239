import { onAbort } from '../async/abort';
import type { ThreadLease, Threads } from '../runtime/threads';
import { HIDDEN_SCOPE } from '../storage/runs/run-address';
import type { OpenRun, RunTable } from '../storage/runs/run-table';
import { RunStopped } from './held-runs';
import type { TemporalSettings } from './options';
import type { RunQueue } from './run-queue';
import type { Stored } from './run-request';
import type { RunWatcher } from './run-watcher';
import { CANCELLED, storedError } from './stored-error';

/** One try at one step, with the run's thread held. */
export interface Attempt {
  open: OpenRun<Stored>;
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
  stepLeases: Threads;
  queue: RunQueue;
  table: RunTable<Stored>;
  settings: TemporalSettings;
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
  parts: AttemptParts,
  { runId, step, cancelled }: { runId: string; step: string; cancelled?: boolean },
  work: (attempt: Attempt) => Promise<Value>,
): Promise<Value | 'ended' | 'stopped'> {
  const { threads, stepLeases, queue, table, watcher, settings, shutdown } = parts;
  const { ApplicationFailure, Context } = require('@temporalio/activity') as typeof import('@temporalio/activity');
  const activity = Context.current();
  const controller = new AbortController();
  const { signal } = controller;
  const follow = (from: AbortSignal): (() => void) => onAbort(from, () => controller.abort(from.reason));
  // Temporal Cloud bills each heartbeat. One that comes late costs only an attempt, which waits for the step's lease.
  const heartbeat = setInterval(() => activity.heartbeat(), settings.takeoverMs / 2);
  const unlink = follow(shutdown.signal);
  onAbort(activity.cancellationSignal, () => activity.cancellationDetails?.workerShutdown && shutdown.abort());

  let stepLease: ThreadLease | undefined;
  let lease: ThreadLease | undefined;
  let keepMs = 0;
  try {
    // If the workflow itself was cancelled, nobody has written the mark yet.
    if (cancelled) await queue.table.markCancelled(runId, CANCELLED);
    const stepRef = { scope: HIDDEN_SCOPE, id: `${runId}/${step}` };
    stepLease = await stepLeases.acquire(stepRef, { signal: activity.cancellationSignal });
    follow(stepLease.lost);
    const open = await table.open(runId);
    if (!open) return 'ended';
    const stop = (): void => controller.abort(new RunStopped());
    watcher.until(runId, (status) => status.cancelled !== open.cancelled, signal).then(stop, () => {});

    lease = await threads.acquire(open.ref, { owner: runId, signal });
    follow(lease.lost);
    // `agent.cancel` knows only the thread's lease. A step that finds the mark there passes it on to the run.
    if (!open.cancelled && lease.cancelled.aborted) {
      await queue.table.markCancelled(runId, CANCELLED);
      open.cancelled = true;
    }
    if (!open.cancelled) onAbort(lease.cancelled, stop);

    const { attempt: tries, workflowExecution, activityId } = activity.info;
    const retries = tries > 1 ? await table.countRetry(runId, `${workflowExecution?.runId}/${activityId}`) : 0;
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
    if (lease && keepMs > 0) keepThroughPause(parts, { runId, lease, keepMs });
    else lease?.leave();
    await stepLease?.release();
    clearInterval(heartbeat);
  }
}

/** The thread stays the run's through a pause that is longer than its lease, and a `cancel` cuts the pause short. */
function keepThroughPause(
  { queue, shutdown }: AttemptParts,
  { runId, lease, keepMs }: { runId: string; lease: ThreadLease; keepMs: number },
): void {
  const timer = setTimeout(() => (unlink(), lease.leave()), keepMs).unref();
  const unlink = onAbort(shutdown.signal, () => (clearTimeout(timer), lease.leave()));
  // If this fails, the next attempt finds the mark.
  onAbort(lease.cancelled, () => void queue.cancel(runId).catch(() => {}));
}
