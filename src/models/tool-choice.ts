import type { Message } from '../messages/message';
import type { ToolChoice } from './chat-model';

/** Whether a choice, in our words or a provider's, makes the model call a tool. */
export function isForcing(choice: unknown): boolean {
  if (!choice) return false;
  const { mode, type = 'named' } = typeof choice === 'string' ? { mode: choice } : (choice as Record<string, unknown>);
  return !['auto', 'none'].includes(String(mode ?? type));
}

/** A `tool_choice` from `params`. One that forces a call would never let the model answer, so it ends with the first. */
export function standingChoice(choice: unknown, messages: readonly Message[]): unknown {
  if (!isForcing(choice) || !hasCalledInTurn(messages)) return choice;
  return (choice as { mode?: string }).mode ? { ...(choice as object), mode: 'auto' } : undefined;
}

/** A choice in OpenAI's or Anthropic's words, in ours. */
export function toToolChoice(choice: unknown): ToolChoice | undefined {
  if (!choice || typeof choice === 'string') return choice as ToolChoice | undefined;
  const { type, name, function: named } = choice as { type?: string; name?: string; function?: { name: string } };
  if (name ?? named) return { name: name ?? named!.name };
  return type === 'auto' || type === 'none' ? type : 'required';
}

/** The tools to offer a provider that ignores a choice. */
export function toolsAllowedBy<Tool extends { name: string }>(
  choice: ToolChoice | undefined,
  tools?: readonly Tool[],
): readonly Tool[] | undefined {
  if (choice === 'none') return undefined;
  return typeof choice === 'object' ? tools?.filter(({ name }) => name === choice.name) : tools;
}

function hasCalledInTurn(messages: readonly Message[]): boolean {
  const latest = messages.findLast((message) =>
    message.role === 'assistant'
      ? (message.toolCalls ?? message.serverToolCalls ?? message.approvalRequests)?.length
      : message.role === 'user' && !message.synthetic,
  );
  return latest?.role === 'assistant';
}
