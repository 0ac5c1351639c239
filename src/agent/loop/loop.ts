import { untilAborted } from '../../async/abort';
import { runAll } from '../../async/run-all';
import { RepeatedFailureError, StepLimitError } from '../../errors';
import type { AgentResult } from '../../messages/agent-result';
import { isHalt } from '../log/records';
import type { CallPlace } from '../log/records';
import { callModel } from './call-model';
import { endingOf, pausedResult } from './ending';
import { halt } from './halt';
import type { Run } from './run';
import { runCall } from './run-call';
import { closeRound } from './state-entries';
import { askForCorrection, readStructured } from './structured-output';

const MAX_REPEATED_FAILURES = 3;

/** What the driver does next: run these calls, or stop with this result. */
export type Next = { calls: CallPlace[] } | { result: AgentResult };

/** The driver: it alternates the two steps until the run stops. Both are repeatable, so it can start anywhere. */
export async function drive(run: Run): Promise<AgentResult> {
  try {
    for (;;) {
      const next = await advance(run);
      if ('result' in next) return next.result;
      await runAll(next.calls, (place) => runCall(run, place));
    }
  } catch (error) {
    const { signal } = run.environment;
    if (!run.journal.root.abandoned) await halt(run, signal?.aborted ? 'cancelled' : 'failed').catch(() => {});
    throw signal?.aborted ? signal.reason : error;
  }
}

/** The first of the two steps. It calls the model if that is due, and answers with the open calls or the result. */
export async function advance(run: Run): Promise<Next> {
  const { conversation, agent, environment } = run;
  for (;;) {
    environment.signal?.throwIfAborted();
    if (isHalt(conversation.stop)) throw new DOMException('The run was stopped.', 'AbortError');

    const round = conversation.openRound;
    if (round) {
      const calls = round.runnable();
      if (calls.length > 0) return { calls };
      if (round.unanswered > 0) return finish(run, pausedResult(conversation, agent));
      await closeRound(run, round);
    }

    const result = endingOf(conversation, agent);
    if (result?.stopReason === 'answer' && agent.output) {
      const read = await untilAborted(readStructured(result.output, agent.output), environment.signal);
      if ('value' in read) return finish(run, { ...result, structured: read.value });
      await askForCorrection(run, read.problems);
    } else if (result) return finish(run, result);

    checkLimits(run);
    await callModel(run);
  }
}

async function finish({ conversation, journal, environment }: Run, result: AgentResult): Promise<Next> {
  const reason = result.stopReason;
  if (conversation.stop !== reason) await journal.append({ type: 'stop', reason, runId: environment.config.runId });
  return { result };
}

function checkLimits({ conversation, maxSteps }: Run): void {
  const { failures, steps, round, usage } = conversation.turn!;
  if (failures && failures.count >= MAX_REPEATED_FAILURES) {
    const names = new Set(round?.calls.map(({ call }) => JSON.stringify(call.name.slice(0, 64))));
    throw new RepeatedFailureError(
      `The model made the same failing calls (${[...names].slice(0, 5).join(', ')}) ${failures.count} rounds in a row. ` +
        'The feedback that it got is at the end of error.messages.',
      conversation.messages(),
      { usage },
    );
  }
  if (steps >= maxSteps) {
    throw new StepLimitError(
      `The run made ${steps} model calls without reaching an answer. Raise maxSteps if the task needs more.`,
      conversation.messages(),
      { usage },
    );
  }
}
