import { wellFormed } from '../../json/well-formed';
import type { Message } from '../../messages/message';
import { isSettled } from '../remember';
import { involvesApproval } from './responses/hosted-approvals';
import type { WireFormat } from './wire-format';

/** Puts a history between `head` and the end of the body. */
type HistoryWriter = (head: string, messages: readonly Message[]) => string;

export function wholeHistory(wire: WireFormat): HistoryWriter {
  return (head, messages) => `${head}${textOf(wire, messages)}]}`;
}

/** Each step adds its round to the text of the step before. One text is kept per run, while its last message lives. */
export function growingHistory(wire: WireFormat): HistoryWriter {
  const written = new WeakMap<Message, { messages: readonly Message[]; text: string }>();

  return (head, messages) => {
    // From a reply with calls onwards, what is written does not depend on what came before, approvals aside.
    const start = messages.findLastIndex((message) => message.role === 'assistant' && message.toolCalls?.length);
    if (start < 0) return `${head}${textOf(wire, messages)}]}`;
    const before = written.get(messages[start - 1]);
    written.delete(messages[start - 1]);
    const round = messages.slice(start);
    const extended = before?.text && startsWith(messages, before.messages, start) && round.every(isFinal);

    const text = extended ? `${before.text},${textOf(wire, round)}` : textOf(wire, messages);
    const body = `${head}${text}]}`;
    // Most runs end after their first round, so nothing is kept until there is a second.
    if (extended || (messages[start - 1]?.role !== 'user' && messages.every(isFinal))) {
      // A slice shares the body's memory, and is one piece to copy next time.
      written.set(messages[messages.length - 1], { messages: [...messages], text: body.slice(head.length, -2) });
    }
    return body;
  };
}

function textOf(wire: WireFormat, messages: readonly Message[]): string {
  return wellFormed(JSON.stringify(wire.history(messages)).slice(1, -1));
}

function startsWith(messages: readonly Message[], opening: readonly Message[], length: number): boolean {
  return opening.length === length && opening.every((message, index) => message === messages[index]);
}

function isFinal(message: Message): boolean {
  return isSettled(message) && !(message.role === 'assistant' && involvesApproval(message));
}
