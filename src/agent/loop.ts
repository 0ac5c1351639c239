import { runAll } from '../tools/parallel-calls';
import { advance } from './advance';
import type { AgentResult } from '../messages/agent-result';
import { haltKeepingApprovals } from './halt';
import type { Run } from './run';
import { runCall } from './run-call';

/** The driver: it alternates the two steps until the run stops. Both are repeatable, so it can start anywhere. */
export async function drive(run: Run): Promise<AgentResult> {
  try {
    for (;;) {
      const next = await advance(run);
      if ('result' in next) return next.result;
      await runAll(next.calls, (place) => runCall(run, place), run.agent.maxConcurrency);
    }
  } catch (error) {
    const { signal } = run.environment;
    // When the thread cannot be written, it is left as a crash would leave it, for `resume` to finish.
    if (!run.journal.hasFailed)
      await haltKeepingApprovals(run, signal?.aborted ? 'cancelled' : 'failed').catch(() => {});
    throw signal?.aborted ? signal.reason : error;
  }
}
