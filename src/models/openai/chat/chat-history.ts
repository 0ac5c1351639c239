import type { AssistantMessage, Content, ContentPart, Message } from '../../../messages/message';
import { keptIds, ownData, resultId, wireCall } from '../../call-identity';
import { isPdf, mediaAfterResults, partFor } from '../../media';
import type { MediaPart } from '../../media';
import type { Preset } from '../../presets';
import { withTexts } from '../../reasoning-spans';
import { inTurns } from '../../role-order';
import type { Target } from '../../target';
import type { ChatData } from './chat-reader';

/** OpenAI's models make more calls in a reply than it takes back in one. */
const BATCH_SIZE = 128;

export function chatHistory(target: Target): (messages: readonly Message[]) => object[] {
  const { preset } = target;
  const takes = (part: MediaPart): boolean => {
    const isInline = part.url.startsWith('data:');
    if (part.type === 'image') return isInline || !preset.inlineImagesOnly;
    return isPdf(part) && (preset.chatPdfs === 'any' || (preset.chatPdfs === 'inline' && isInline));
  };
  const wireContent = (content: Content): string | object[] =>
    contentFor(typeof content === 'string' ? content : content.map((part) => partFor(part, takes)), preset);

  return (given) => {
    const messages = inBatches(mediaAfterResults(given, takes));
    const entries: object[] = [];
    let kept: Set<string> | undefined;
    for (const message of preset.strictTurns ? inTurns(messages) : messages) {
      if (message.role === 'assistant') {
        kept = keptIds(message, target);
        // Most providers refuse a reply with neither text nor calls.
        if (message.toolCalls?.length || message.content.trim()) entries.push(wireReply(message, target));
      } else if (message.role === 'tool') {
        const id = resultId(message, kept, target);
        entries.push({ role: 'tool', tool_call_id: id, content: wireContent(message.content) });
      } else entries.push({ role: message.role, content: wireContent(message.content) });
    }
    return entries;
  };
}

/** Splits a reply with too many calls into several, each followed by its results. */
function inBatches(messages: readonly Message[]): readonly Message[] {
  const at = messages.findIndex((message) => message.role === 'assistant' && message.toolCalls?.[BATCH_SIZE]);
  if (at < 0) return messages;
  const reply = messages[at] as Required<AssistantMessage>;
  const end = at + 1 + BATCH_SIZE;
  return [
    ...messages.slice(0, end).with(at, { ...reply, toolCalls: reply.toolCalls.slice(0, BATCH_SIZE) }),
    ...inBatches([{ ...reply, content: '', toolCalls: reply.toolCalls.slice(BATCH_SIZE) }, ...messages.slice(end)]),
  ];
}

function wireReply(message: AssistantMessage, target: Target): object {
  const { content, toolCalls = [], reasoning } = message;
  const { preset } = target;
  const data = (ownData(message, target) ?? {}) as ChatData;
  const { reasoningField, reasoning_details, extra_content } = data;

  const calls = toolCalls.map((call) => {
    const { id, name, arguments: text } = wireCall(call, target);
    const invocation = { name, arguments: text };
    return { id, type: 'function', function: invocation, extra_content: ownData(call, target)?.extra_content };
  });
  if (preset.standInSignature && calls.length > 0) {
    calls[0].extra_content ??= extra_content ?? { google: { thought_signature: preset.standInSignature } };
  }
  return {
    role: 'assistant',
    content: withThoughts(message, data) ?? (content.trim() ? content : preset.noNullContent ? '' : null),
    reasoning_content: preset.needsReasoning ? '' : undefined,
    ...(reasoningField && { [reasoningField]: reasoning ?? '' }),
    reasoning_details: reasoning_details && withTexts(reasoning_details, reasoning),
    extra_content,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** The content of a reply whose reasoning came inside it, and goes back there. */
function withThoughts({ content, reasoning }: AssistantMessage, { thoughts }: ChatData): string | object[] | undefined {
  if (!thoughts || !reasoning) return undefined;
  if (thoughts === 'tags') return `<think>\n${reasoning}\n</think>\n\n${content}`;
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: reasoning }] };
  return content.trim() ? [thinking, { type: 'text', text: content }] : [thinking];
}

function contentFor(content: Content, preset: Preset): string | object[] {
  if (typeof content === 'string') return preset.noEmptyText && content.trim() === '' ? '(empty)' : content;
  const parts = content.filter((part) => part.type !== 'text' || part.text !== '');
  // Servers for text models may take nothing but a string.
  if (parts.every((part) => part.type === 'text')) return contentFor(parts.map(({ text }) => text).join('\n'), preset);
  return parts.map(wirePart);
}

function wirePart(part: ContentPart): object {
  if (part.type === 'text') return { type: 'text', text: part.text };
  if (part.type === 'image') return { type: 'image_url', image_url: { url: part.url } };
  return { type: 'file', file: { filename: part.filename ?? 'document.pdf', file_data: part.url } };
}
