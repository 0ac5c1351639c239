// Temporal bundles this file for its sandbox, so it may import no value that needs Node.
// Workflows that are under way replay through it: guard a change to the order of its commands with `patched`.
import {
  CancellationScope,
  continueAsNew,
  defineSignal,
  isCancellation,
  proxyActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { runAll } from '../async/run-all';
import type { Activities, QueuedRun, ThreadWork } from './protocol';

/** About 80 rounds. A worker that takes over replays all of it. */
const MAX_HISTORY_LENGTH = 1000;

/** The driver: it takes the runs of one thread in turn, alternates the two steps, and ends when no run is left. */
export async function toolwrightThread({ takeoverMs, queue }: ThreadWork): Promise<void> {
  const { advance, runCall } = proxyActivities<Activities>({
    // The steps keep their own time limits and count their own attempts.
    startToCloseTimeout: '365 days',
    heartbeatTimeout: takeoverMs,
    retry: { initialInterval: 250, maximumInterval: 5000 },
    // A cancelled step stops when it finds the mark in PostgreSQL, which the next `advance` may have to write.
    cancellationType: 'TRY_CANCEL',
    // An eager activity would stay on the worker that scheduled it.
    allowEagerDispatch: false,
  });
  let round: CancellationScope | undefined;

  function receive({ id, cancelled }: QueuedRun): void {
    const known = queue.find((run) => run.id === id);
    if (!known) queue.push({ id, cancelled });
    else if (cancelled && !known.cancelled) {
      known.cancelled = true;
      if (known === queue[0]) round?.cancel();
    }
  }
  setHandler(defineSignal<[QueuedRun[]]>('runs'), (runs) => runs.forEach(receive));
  CancellationScope.current().cancelRequested.catch(() => queue.forEach(({ id }) => receive({ id, cancelled: true })));

  async function playRound(run: QueuedRun): Promise<void> {
    const next = await advance({ ...run });
    if (!next) queue.shift();
    else await runAll(next.calls, (place) => runCall(run.id, place), next.maxConcurrency);
  }

  await CancellationScope.nonCancellable(async () => {
    while (queue.length > 0) {
      const { historyLength, continueAsNewSuggested } = workflowInfo();
      if (historyLength > MAX_HISTORY_LENGTH || continueAsNewSuggested) await continueAsNew({ takeoverMs, queue });
      round = new CancellationScope();
      try {
        await round.run(() => playRound(queue[0]));
      } catch (error) {
        if (!isCancellation(error)) throw error;
      }
    }
  });
}
