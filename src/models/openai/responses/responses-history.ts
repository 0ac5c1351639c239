import { textOf } from '../../../messages/content';
import type { Content, Message, ToolMessage } from '../../../messages/message';
import { foreignId, keptIds } from '../../call-identity';
import type { Target } from '../../target';
import { answerableApprovals, involvesApproval } from './hosted-approvals';
import { replyItems } from './reply-items';

const NO_APPROVALS: ReadonlySet<string> = new Set();

export function responsesHistory(target: Target): (messages: readonly Message[]) => string[] {
  return (messages) => {
    let kept: Set<string> | undefined;
    let approvals: Set<string> | undefined;
    const texts = messages.map((message) => {
      if (message.role === 'tool') {
        const id = message.toolCallId;
        return resultText(message, kept?.has(id) ? id : foreignId(id, target));
      }
      if (message.role !== 'assistant')
        return JSON.stringify({ role: message.role, content: wireContent(message.content) });
      kept = keptIds(message, target);
      const answerable = involvesApproval(message)
        ? (approvals ??= answerableApprovals(messages, target))
        : NO_APPROVALS;
      return JSON.stringify(replyItems(message, target, answerable)).slice(1, -1);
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
