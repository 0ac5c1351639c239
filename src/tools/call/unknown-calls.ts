import type { Message, ToolCall } from '../../messages/message';
import { mustNotRepeat } from './feedback';

/** The calls since the last user message that must not be repeated. */
export function unknownCallsIn(messages: readonly Message[]): ToolCall[] {
  const turn = messages.slice(messages.findLastIndex((message) => message.role === 'user' && !message.synthetic) + 1);
  const ids = new Set(
    turn.flatMap((message) => (message.role === 'tool' && mustNotRepeat(message) ? message.toolCallId : [])),
  );
  if (ids.size === 0) return [];
  return turn.flatMap(
    (message) => (message.role === 'assistant' && message.toolCalls?.filter(({ id }) => ids.has(id))) || [],
  );
}
