import { RepeatedFailureError, StateConflictError, StepLimitError } from '../errors';
import { textOf } from '../messages/content';
import { untilAborted } from '../async/abort';
import { describeRejections } from '../runtime/state';
import type { AgentResult, StopReason } from '../messages/agent-result';
import { callModel } from './call-model';
import type { Conversation } from './conversation';
import type { CallPlace } from './records';
import type { Round } from './round';
import type { Run } from './run';
import type { AgentSettings } from './settings';
import { askForCorrection, readStructured } from './structured-output';

const MAX_REPEATED_FAILURES = 3;

/** What the driver does next: run these calls, or stop with this result. */
export type Next = { calls: CallPlace[] } | { result: AgentResult };

/** The first of the two steps. It calls the model if that is due, and answers with the open calls or the result. */
export async function advance(run: Run): Promise<Next> {
  const { conversation, agent } = run;
  for (;;) {
    run.environment.signal?.throwIfAborted();
    const { round, stop } = conversation;
    if (stop === 'cancelled' || stop === 'failed') throw new DOMException('The run was stopped.', 'AbortError');

    if (round && !round.closed) {
      const calls = round.runnable().map((index) => ({ step: round.step, index }));
      if (calls.length > 0) return { calls };
      if (round.unanswered > 0) return finish(run, pausedResult(conversation));
      await closeRound(run, round);
    }

    const result = endingOf(conversation, agent);
    if (result?.stopReason === 'answer' && agent.output) {
      const read = await untilAborted(readStructured(result.output, agent.output), run.environment.signal);
      if ('value' in read) return finish(run, { ...result, structured: read.value });
      await askForCorrection(run, read.problems);
    } else if (result) return finish(run, result);

    checkLimits(run);
    await callModel(run);
  }
}

/** The result, if the latest round ends the run. */
export function endingOf(conversation: Conversation, agent: AgentSettings): AgentResult | undefined {
  const { round } = conversation;
  if (!round?.closed) return undefined;
  if (round.calls.length === 0) {
    const reason = round.finish === 'length' || round.finish === 'refusal' ? round.finish : 'answer';
    return resultOf(conversation, reason, round.reply.content);
  }
  const direct = round.calls.filter(({ result }) => result?.direct);
  if (direct.length < (agent.returnDirectWhen === 'all' ? round.calls.length : 1)) return undefined;
  return resultOf(conversation, 'direct', direct.map(({ result }) => textOf(result!.message.content)).join('\n'));
}

export function pausedResult(conversation: Conversation): AgentResult {
  return resultOf(conversation, 'approval', conversation.round!.reply.content);
}

function resultOf(conversation: Conversation, stopReason: StopReason, output: string): AgentResult {
  return {
    output,
    stopReason,
    messages: conversation.transcript(),
    state: { ...conversation.state },
    usage: { ...conversation.turn!.usage },
    pending: editableCopy(conversation.openRound?.pending() ?? []),
  };
}

/** Approvers edit the arguments that they are given. */
function editableCopy<Value>(list: Value[]): Value[] {
  return list.length === 0 ? list : JSON.parse(JSON.stringify(list));
}

async function finish({ conversation, journal }: Run, result: AgentResult): Promise<Next> {
  if (conversation.stop !== result.stopReason) await journal.append({ type: 'stop', reason: result.stopReason });
  return { result };
}

async function closeRound({ conversation, journal }: Run, round: Round): Promise<void> {
  const { rejected, cause } = conversation.planUpdates(round);
  await journal.append({ type: 'round', step: round.step, rejected });
  if (rejected.length > 0) {
    throw new StateConflictError(describeRejections(rejected, cause), conversation.transcript(), { cause });
  }
}

function checkLimits({ conversation, agent }: Run): void {
  const { failures, steps } = conversation.turn!;
  if (failures && failures.count >= MAX_REPEATED_FAILURES) {
    const names = new Set(conversation.round?.calls.map(({ call }) => JSON.stringify(call.name.slice(0, 64))));
    throw new RepeatedFailureError(
      `The model made the same failing calls (${[...names].slice(0, 5).join(', ')}) ${failures.count} rounds in a row. ` +
        'The feedback that it got is at the end of error.messages.',
      conversation.transcript(),
    );
  }
  if (steps >= agent.maxSteps) {
    throw new StepLimitError(
      `The run made ${steps} model calls without reaching an answer. Raise maxSteps if the task needs more.`,
      conversation.transcript(),
    );
  }
}
