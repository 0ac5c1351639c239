import type { Content, ContentPart, Decision } from '../../index';
import type { ExternalResult } from '../../messages/approval';
import { isObject } from '../../json/json-value';
import type { Action } from '../format';
import { checkedId, Refusal } from '../refusal';

type Fields = Record<string, unknown>;

const DATA_URL = /^data:([\w.+-]{1,127}\/[\w.+-]{1,127})(?:;[\w-]{1,40}=[\w.-]{1,40}){0,4};base64,/i;
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;

/**
 * Reads one message of the posted history, and nothing of the rest. `held` are the parts of a reply that the browser
 * goes on with: they only tell what need not be sent to it again.
 */
export function readRequest(
  body: unknown,
  maxAttachmentBytes: number,
): { threadId: string; action: Action; held: Fields[] } {
  const { id, message: only, messages = [only], trigger = 'submit-message', messageId } = Object(body) as Fields;
  const threadId = checkedId(id, "The conversation's `id`");
  if (trigger !== 'submit-message' && trigger !== 'regenerate-message') {
    throw new Refusal(400, '`trigger` must be submit-message or regenerate-message.');
  }
  const targetId = messageId == null ? undefined : checkedId(messageId, '`messageId`');
  const list = Array.isArray(messages) ? messages.filter(isObject) : [];
  const isSubmit = trigger === 'submit-message';
  const message =
    (isSubmit && list.find(({ id, role }) => role === 'assistant' && targetId && id === targetId)) || list.at(-1);
  if (!Array.isArray(message?.parts)) throw new Refusal(400, '`messages` must end with a message that has `parts`.');
  const parts = message.parts.filter(isObject);

  if (isSubmit && message.role === 'assistant') {
    return { threadId, action: { type: 'answer', replyId: message.id, ...answersIn(parts) }, held: parts };
  }
  if (message.role !== 'user') throw new Refusal(400, "The last message must be the user's.");
  const ownId = checkedId(message.id, "The message's `id`");
  const content = (): Content => contentOf(parts, maxAttachmentBytes);
  const action: Action = isSubmit
    ? { type: 'send', messageId: ownId, content: content(), isEdit: targetId === ownId }
    : { type: 'regenerate', messageId: ownId, content, targetId };
  return { threadId, action, held: [] };
}

function answersIn(parts: Fields[]): { decisions: Map<string, Decision>; results: Map<string, ExternalResult> } {
  const decisions = new Map<string, Decision>();
  const results = new Map<string, ExternalResult>();
  for (const { toolCallId: id, state, approval, output, errorText } of parts) {
    if (typeof id !== 'string') continue;
    const { approved, reason } = Object(approval) as Fields;
    if (state === 'approval-responded') {
      if (typeof approved !== 'boolean') throw new Refusal(400, '`approved` must be true or false.');
      decisions.set(
        id,
        approved ? { approve: true } : { approve: false, reason: typeof reason === 'string' ? reason : undefined },
      );
    } else if (state === 'output-available') results.set(id, { value: output });
    else if (state === 'output-error')
      results.set(id, { error: (typeof errorText === 'string' && errorText) || 'It failed.' });
  }
  return { decisions, results };
}

function contentOf(parts: Fields[], maxAttachmentBytes: number): Content {
  const content = parts.flatMap((part): ContentPart[] => {
    if (part.type === 'file') return [attachmentOf(part)];
    return part.type === 'text' && typeof part.text === 'string' && part.text !== ''
      ? [{ type: 'text', text: part.text }]
      : [];
  });
  if (content.every((part) => part.type === 'text' && part.text.trim() === '')) {
    throw new Refusal(400, 'The message has neither text nor an attachment.');
  }
  const sizeOf = (url: string): number => Buffer.byteLength(url.slice(url.indexOf(',') + 1), 'base64');
  if (content.reduce((sum, part) => sum + (part.type === 'text' ? 0 : sizeOf(part.url)), 0) > maxAttachmentBytes) {
    throw new Refusal(413, `The attachments of a message may have ${maxAttachmentBytes} bytes in all.`);
  }
  return content.length === 1 && content[0].type === 'text' ? content[0].text : content;
}

/** An address would be fetched by the provider, and some with the server's credentials. */
function attachmentOf({ url, filename }: Fields): ContentPart {
  const head = typeof url === 'string' && DATA_URL.exec(url);
  if (!head || /[^A-Za-z\d+/=]/.test(url.slice(head[0].length))) {
    throw new Refusal(400, 'An attachment must be a data: URL in base64, not an address.');
  }
  const mediaType = head[1].toLowerCase();
  const name = typeof filename === 'string' ? { filename } : {};
  return IMAGE.test(mediaType) ? { type: 'image', url, ...name } : { type: 'file', mediaType, url, ...name };
}
