import type { AssistantMessage, Content, SystemMessage, ToolCall, ToolMessage, UserMessage } from './message';

/** Instructions for the model. */
export function systemMessage(content: string): SystemMessage {
  return { role: 'system', content };
}

/** What a user said: text, or text and images. */
export function humanMessage(content: Content): UserMessage {
  return { role: 'user', content };
}

/** What the model said, with the calls that it made. */
export function assistantMessage(content: string, toolCalls: ToolCall[] = []): AssistantMessage {
  return toolCalls.length > 0 ? { role: 'assistant', content, toolCalls } : { role: 'assistant', content };
}

/**
 * The result of a call. `status` defaults to `'success'`. Inside a `Command`, the executor fills in the id and name.
 *
 * @example toolMessage({ content: 'Language set.' })
 */
export function toolMessage(fields: Partial<Omit<ToolMessage, 'role'>> & { content: Content }): ToolMessage {
  const { toolCallId = '', name = '', status = 'success', ...rest } = fields;
  return { role: 'tool', toolCallId, name, ...rest, status };
}
