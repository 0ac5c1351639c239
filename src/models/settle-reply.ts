import { withUniqueIds } from '../messages/call-ids';
import type { Message, ToolCall } from '../messages/message';
import { asTruncated } from '../messages/tool-call';
import { withIdKept } from './call-identity';
import type { ModelReply } from './chat-model';
import type { Target } from './target';

/** Makes the calls of a freshly read reply safe to act on, whichever API it came from. */
export function settleReply(reply: ModelReply, history: readonly Message[], target: Target): ModelReply {
  const { message, finish } = reply;
  if (finish === 'refusal' || finish === 'length') delete message.approvalRequests;
  // A filter may have stopped the reply anywhere, and the run ends with it.
  if (finish === 'refusal') delete message.toolCalls;
  if (!message.toolCalls) return reply;

  const calls = withUniqueIds(message.toolCalls, reusedIds(message.toolCalls, history));
  message.toolCalls = calls.map((call) => withIdKept(finish === 'length' ? asTruncated(call) : call, target));
  return finish === 'length' ? reply : { ...reply, finish: 'tool_calls' };
}

function reusedIds(calls: readonly ToolCall[], history: readonly Message[]): Set<string> {
  const fresh = new Set(calls.map((call) => call.id));
  const reused = new Set<string>();
  for (const message of history) {
    const earlier = message.role === 'assistant' && message.toolCalls;
    if (!earlier) continue;
    // This runs over the whole history on every step, and `for…of` is several times slower on a frozen list.
    for (let index = 0; index < earlier.length; index++)
      if (fresh.has(earlier[index].id)) reused.add(earlier[index].id);
  }
  return reused;
}
