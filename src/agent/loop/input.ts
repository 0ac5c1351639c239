import { UsageError } from '../../errors';
import { withUniqueIds } from '../../messages/call-ids';
import { isContent } from '../../messages/content';
import type { AssistantMessage, Message, ToolCall, ToolMessage, UserMessage } from '../../messages/message';
import { toToolCall } from '../../messages/tool-call';
import { interrupted } from '../../tools/call/feedback';
import type { AgentInput } from '../../tools/run-options';

const ROLES = ['system', 'user', 'assistant', 'tool'];

/** The messages of an input. For a stored thread they must be the user's: the rest is the thread's own to write. */
export function messagesOf(input: AgentInput, isThread: boolean): Message[] {
  if (typeof input === 'string') return [{ role: 'user', content: input }];
  if (!Array.isArray(input?.messages) || input.messages.length === 0) {
    throw new UsageError('The input must be a string, or { messages } with at least one message.');
  }
  const messages: readonly Message[] = input.messages;
  messages.forEach((message, index) => {
    const where = `Message ${index + 1} of the input`;
    if (!ROLES.includes(message?.role)) throw new UsageError(`${where} needs a role: ${ROLES.join(', ')}.`);
    if (isThread && message.role !== 'user') {
      throw new UsageError(
        `${where} has the role "${message.role}". With a threadId, send only the new user messages.`,
      );
    }
    const isValid =
      message.role === 'assistant' || message.role === 'system'
        ? typeof (message.content ?? '') === 'string'
        : isContent(message.content);
    if (!isValid) {
      throw new UsageError(
        `${where} needs content: text, or parts { type: 'text', text }, { type: 'image', url } and { type: 'file', mediaType, url }.`,
      );
    }
  });
  return isThread ? messages.map(({ content }) => ({ role: 'user', content })) : validHistory(messages);
}

/** A whole history for a new thread. Its messages keep their own ids and times. */
export function importedMessages(messages: readonly Message[]): Message[] {
  const history = messages.length > 0 ? messagesOf({ messages }, false) : [];
  const ids = new Set<unknown>();
  for (const { id, createdAt } of history as UserMessage[]) {
    if (id !== undefined && (typeof id !== 'string' || ids.has(id))) {
      throw new UsageError(`Each message's id must be a string of its own, and ${JSON.stringify(id)} is not.`);
    }
    if (createdAt !== undefined && Number.isNaN(new Date(createdAt).getTime())) {
      throw new UsageError(`A message's createdAt must be a date, and ${JSON.stringify(createdAt)} is not.`);
    }
    ids.add(id);
  }
  return JSON.parse(JSON.stringify(history));
}

/**
 * A history that providers accept: call ids are unique, and each call is followed by one result.
 * A call that the caller left open is closed, never run, since nothing shows that the model made it.
 */
function validHistory(messages: readonly Message[]): Message[] {
  const history: Message[] = [];
  const ids = new Set<string>();
  for (let index = 0; index < messages.length; index++) {
    const message = messages[index];
    if (message.role === 'tool') throw strayResult(index);
    if (message.role !== 'assistant') {
      const { role, content, id, createdAt, synthetic } = message as UserMessage;
      const marks = Object.entries(role === 'user' ? { id, createdAt, synthetic } : {}).filter(([, mark]) => mark);
      history.push({ role, content: content ?? '', ...Object.fromEntries(marks) });
      continue;
    }
    const { toolCalls, approvalRequests: _neverTrusted, ...rest } = message;
    const given = (toolCalls ?? []).map(toToolCall);
    const calls = withUniqueIds(given, ids);
    const reply: AssistantMessage = { ...rest, content: rest.content ?? '' };
    history.push(calls.length > 0 ? { ...reply, toolCalls: calls } : reply);

    const results: ToolMessage[] = [];
    while (messages[index + 1]?.role === 'tool') {
      const result = messages[++index] as ToolMessage;
      const place = given.findIndex(({ id }, at) => id === result.toolCallId && !results[at]);
      if (place < 0) throw strayResult(index);
      results[place] = result;
    }
    calls.forEach((call, place) => {
      ids.add(call.id);
      history.push(resultFor(call, results[place]));
    });
  }
  return history;
}

function resultFor(call: ToolCall, given: ToolMessage | undefined): ToolMessage {
  if (!given) return interrupted(call);
  return { ...given, toolCallId: call.id, name: call.name, status: given.status ?? 'success' };
}

function strayResult(index: number): UsageError {
  return new UsageError(
    `Message ${index + 1} of the input is a tool result that answers no open call of the assistant message before it. ` +
      'When you trim a history, keep each call together with its result.',
  );
}
