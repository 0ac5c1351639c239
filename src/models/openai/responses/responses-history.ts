import { textOf } from '../../../messages/content';
import type { Content, ContentPart, Message } from '../../../messages/message';
import { keptIds, resultId } from '../../call-identity';
import { isPdf, partFor } from '../../media';
import { inTurns } from '../../role-order';
import type { Target } from '../../target';
import { answerableApprovals, involvesApproval } from './hosted-approvals';
import { replyItems } from './reply-items';

const NO_APPROVALS: ReadonlySet<string> = new Set();

export function responsesHistory(target: Target): (messages: readonly Message[]) => string[] {
  return (given) => {
    const messages = target.preset.strictTurns ? inTurns(given) : given;
    let kept: Set<string> | undefined;
    let approvals: Set<string> | undefined;
    const texts = messages.map((message) => {
      if (message.role === 'tool') {
        const id = resultId(message, kept, target);
        return JSON.stringify({
          type: 'function_call_output',
          call_id: id,
          output: wireContent(message.content, target),
        });
      }
      if (message.role !== 'assistant')
        return JSON.stringify({ role: message.role, content: wireContent(message.content, target) });
      kept = keptIds(message, target);
      const answerable = involvesApproval(message)
        ? (approvals ??= answerableApprovals(messages, target))
        : NO_APPROVALS;
      return JSON.stringify(replyItems(message, target, answerable)).slice(1, -1);
    });
    return texts.filter((text) => text !== '');
  };
}

/** Parts are used only for media, as some servers take nothing but a string. */
function wireContent(content: Content, { preset }: Target): string | object[] {
  if (typeof content === 'string') return content;
  const parts = content.map((part) =>
    partFor(part, (media) => media.type === 'image' || (isPdf(media) && preset.responsesPdfs === true)),
  );
  return parts.every((part) => part.type === 'text') ? textOf(parts) : parts.map(wirePart);
}

function wirePart(part: ContentPart): object {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  if (part.type === 'image') return { type: 'input_image', image_url: part.url, detail: 'auto' };
  const { url, filename = 'document.pdf' } = part;
  return { type: 'input_file', ...(url.startsWith('data:') ? { filename, file_data: url } : { file_url: url }) };
}
