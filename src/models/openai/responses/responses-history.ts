import { textOf } from '../../../messages/content';
import type { Content, ContentPart, Message } from '../../../messages/message';
import { keptIds, resultId } from '../../call-identity';
import { isPdf, partFor } from '../../media';
import { inTurns } from '../../role-order';
import type { Target } from '../../target';
import { answerableApprovals, involvesApproval } from './hosted-approvals';
import { replyItems } from './reply-items';

const NO_APPROVALS: ReadonlySet<string> = new Set();

export function responsesHistory(target: Target): (messages: readonly Message[]) => object[] {
  return (given) => {
    const messages = target.preset.strictTurns ? inTurns(given) : given;
    let kept: Set<string> | undefined;
    let approvals: Set<string> | undefined;
    const items: object[] = [];
    for (const message of messages) {
      if (message.role === 'assistant') {
        kept = keptIds(message, target);
        if (involvesApproval(message)) approvals ??= answerableApprovals(messages, target);
        items.push(...replyItems(message, target, approvals ?? NO_APPROVALS));
      } else if (message.role === 'tool') {
        const output = wireContent(message.content, target);
        items.push({ type: 'function_call_output', call_id: resultId(message, kept, target), output });
      } else items.push({ role: message.role, content: wireContent(message.content, target) });
    }
    return items;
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
