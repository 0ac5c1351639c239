import { randomInt } from 'node:crypto';
import type { Message, ToolCall } from './message';

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Nine letters and digits: the one shape of id that every provider accepts. */
export function newCallId(): string {
  let id = '';
  while (id.length < 9) id += ALPHABET[randomInt(ALPHABET.length)];
  return id;
}

export function callIdsIn(messages: readonly Message[]): Set<string> {
  const ids = new Set<string>();
  for (const message of messages) {
    if (message.role === 'assistant') for (const { id } of message.toolCalls ?? []) ids.add(id);
  }
  return ids;
}

/** Replaces the ids that are missing, repeated among the calls, or already `taken` in the conversation. */
export function withUniqueIds(calls: readonly ToolCall[], taken: ReadonlySet<string>): ToolCall[] {
  const seen = new Set<string>();
  return calls.map((call) => {
    let { id } = call;
    while (typeof id !== 'string' || id.trim() === '' || seen.has(id) || taken.has(id)) id = newCallId();
    seen.add(id);
    return id === call.id ? call : { ...call, id };
  });
}
