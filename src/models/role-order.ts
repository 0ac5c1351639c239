import type { Content, ContentPart, Message } from '../messages/message';
import { Failure } from './failure';

const WRONG_ORDER =
  /must alternate|(successive|consecutive) (user|assistant)|unexpected role|no user query|system message.{0,30}(beginning|first)|(start|begin) with a user|first message must|immediately after a user turn/i;

const AFTER_RESULTS: Message = Object.freeze({ role: 'assistant', content: 'I have the results.' });
const GO_ON: Message = Object.freeze({ role: 'user', content: '(Go on.)' });

/** Whether a server's chat template refused the order of the messages. */
export function refusesOrder(error: unknown): boolean {
  return error instanceof Failure && error.kind === 'refused' && WRONG_ORDER.test(error.detail);
}

/**
 * The messages in the order that the strictest chat templates want: one system message, and then the user and the
 * assistant in turn, not counting calls and results. Nothing that was said is left out.
 */
export function inTurns(messages: readonly Message[]): Message[] {
  const ordered: Message[] = [];
  for (const message of messages) {
    const last = ordered.at(-1);
    if (message.role === 'assistant') {
      if (!message.toolCalls?.length && !message.approvalRequests && message.content.trim() === '') continue;
      if (last?.role !== 'user' && last?.role !== 'tool') ordered.push(GO_ON);
      ordered.push(message);
    } else if (message.role === 'tool' || !last) ordered.push(message);
    else if (last.role === 'system' && message.role === 'system') {
      ordered[ordered.length - 1] = { role: 'system', content: `${last.content}\n\n${message.content}` };
    } else if (last.role === 'user') {
      ordered[ordered.length - 1] = { role: 'user', content: joined(last.content, message.content) };
    } else {
      if (last.role === 'tool') ordered.push(AFTER_RESULTS);
      ordered.push(message.role === 'user' ? message : { role: 'user', content: message.content });
    }
  }
  return ordered;
}

function joined(first: Content, second: Content): Content {
  if (typeof first === 'string' && typeof second === 'string') return `${first}\n\n${second}`;
  return [first, second].flatMap((text): ContentPart[] => (typeof text === 'string' ? [{ type: 'text', text }] : text));
}
