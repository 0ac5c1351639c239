import { textOf } from '../../messages/content';
import type { AssistantMessage, Content, Message, ToolMessage } from '../../messages/message';
import { foreignId, keptIds } from '../call-identity';
import { rememberFrozen } from '../remember';
import type { Target } from '../target';
import { answerableApprovals, involvesApproval } from './hosted-approvals';
import { replyItems } from './reply-items';

const NO_APPROVALS: ReadonlySet<string> = new Set();

export function responsesHistory(target: Target): (messages: readonly Message[]) => string[] {
  const replyText = (message: AssistantMessage, approvals: ReadonlySet<string>): string =>
    JSON.stringify(replyItems(message, target, approvals)).slice(1, -1);
  const replyOf = rememberFrozen((message: AssistantMessage) => ({
    // What is sent of an approval depends on the rest of the history, so its text cannot be kept.
    text: involvesApproval(message) ? undefined : replyText(message, NO_APPROVALS),
    keptIds: keptIds(message, target),
  }));
  const resultUnderOwnId = rememberFrozen((message: ToolMessage) => resultText(message, message.toolCallId));
  const textOfMessage = rememberFrozen((message: Exclude<Message, AssistantMessage>) =>
    message.role === 'tool'
      ? resultText(message, foreignId(message.toolCallId, target))
      : JSON.stringify({ role: message.role, content: wireContent(message.content) }),
  );

  return (messages) => {
    let kept: Set<string> | undefined;
    let approvals: Set<string> | undefined;
    const texts = messages.map((message) => {
      if (message.role === 'tool' && kept?.has(message.toolCallId)) return resultUnderOwnId(message);
      if (message.role !== 'assistant') return textOfMessage(message);
      const reply = replyOf(message);
      kept = reply.keptIds;
      return reply.text ?? replyText(message, (approvals ??= answerableApprovals(messages, target)));
    });
    return texts.filter((text) => text !== '');
  };
}

function resultText({ content }: ToolMessage, id: string): string {
  return JSON.stringify({ type: 'function_call_output', call_id: id, output: wireContent(content) });
}

/** Parts are used only for images, as some servers take nothing but a string. */
function wireContent(content: Content): string | object[] {
  if (typeof content === 'string' || content.every((part) => part.type === 'text')) return textOf(content);
  return content.map((part) =>
    part.type === 'text'
      ? { type: 'input_text', text: part.text }
      : { type: 'input_image', image_url: part.url, detail: 'auto' },
  );
}
