import { UsageError } from '../../errors';
import type { AgentResult, StopReason } from '../../messages/agent-result';
import type { PendingCall, WaitKind } from '../../messages/approval';
import type { AgentSettings } from '../agent-settings';
import type { Conversation } from '../log/conversation';
import { isWait } from '../log/records';
import { outputError, readStructured } from './structured-output';

/** The result, if the conversation has come to an end. */
export function endingOf(conversation: Conversation, agent: AgentSettings): AgentResult | undefined {
  const { round } = conversation.turn!;
  const end = (reason: StopReason, output: string): AgentResult => resultOf(conversation, agent, reason, output);
  if (!round) {
    const imported = conversation.stop === 'answer' ? conversation.transcript.messages.at(-1) : undefined;
    return imported?.role === 'assistant' ? end('answer', imported.content) : undefined;
  }
  if (!round.closed) return undefined;
  if (round.calls.length === 0) {
    return end(round.finish === 'length' || round.finish === 'refusal' ? round.finish : 'answer', round.reply.content);
  }
  const direct = round.calls.filter(({ result }) => result?.direct);
  if (direct.length < (agent.returnDirectWhen === 'all' ? round.calls.length : 1)) return undefined;
  return end('direct', round.directOutput());
}

export function pausedResult(conversation: Conversation, agent: AgentSettings): AgentResult {
  const round = conversation.openRound!;
  const pending = round.pending();
  return { ...resultOf(conversation, agent, waitOf(pending), round.reply.content), pending };
}

export function waitOf(pending: readonly PendingCall[]): WaitKind {
  return pending.some(({ kind }) => kind === 'approval') ? 'approval' : 'external';
}

/** The result or the error that a conversation ends with. It neither calls the model nor writes. */
export async function storedResult(conversation: Conversation, agent: AgentSettings): Promise<AgentResult> {
  const result = isWait(conversation.stop) ? undefined : endingOf(conversation, agent);
  if (!result) {
    throw new UsageError('The thread has this messageId already, and went on without an answer to it. Use a new id.');
  }
  if (!agent.output || result.stopReason !== 'answer') return result;
  const read = await readStructured(result.output, agent.output);
  if ('value' in read) return { ...result, structured: read.value };
  throw outputError(conversation, read.problems);
}

function resultOf(
  conversation: Conversation,
  agent: AgentSettings,
  stopReason: StopReason,
  output: string,
): AgentResult {
  return {
    output,
    stopReason,
    messages: conversation.messages(),
    state: { ...conversation.state.read(agent.fields) },
    usage: { ...conversation.turn!.usage },
    pending: [],
  };
}
