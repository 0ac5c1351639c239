import { textOf } from '../../../messages/content';
import type { AssistantMessage, Content, ContentPart, Message, ToolMessage } from '../../../messages/message';
import { foreignId, keptIds, ownData, wireCall } from '../../call-identity';
import type { Preset } from '../../presets';
import { withTexts } from '../reasoning-spans';
import type { Target } from '../../target';
import type { ChatData } from './chat-reader';

const BRIDGE = JSON.stringify({ role: 'assistant', content: 'I have the results.' });

interface ResultEntry {
  text: string;
  /** The content parts for its images, which only a user message may carry. */
  images?: string;
}

export function chatHistory(target: Target): (messages: readonly Message[]) => string[] {
  const { preset } = target;

  return (messages) => {
    const texts: string[] = [];
    let images: string[] = [];
    let kept: Set<string> | undefined;
    let lastRole: Message['role'] | undefined;
    const add = (role: Message['role'], text: string): void => {
      if (preset.strictTurns && role === 'user' && lastRole === 'tool') texts.push(BRIDGE);
      texts.push(text);
      lastRole = role;
    };
    const addImages = (): void => {
      if (images.length === 0) return;
      add('user', `{"role":"user","content":[${images.join(',')}]}`);
      images = [];
    };

    for (let message of messages) {
      if (message.role !== 'tool') addImages();
      if (preset.strictTurns && message.role === 'system' && (lastRole === 'assistant' || lastRole === 'tool')) {
        message = { role: 'user', content: message.content };
      }
      if (message.role === 'assistant') {
        kept = keptIds(message, target);
        const text = replyText(message, target);
        if (text) add('assistant', text);
      } else if (message.role === 'tool') {
        const id = message.toolCallId;
        const entry = resultEntry(message, kept?.has(id) ? id : foreignId(id, target), preset);
        add('tool', entry.text);
        if (entry.images) images.push(entry.images);
      } else add(message.role, JSON.stringify({ role: message.role, content: wireContent(message.content, preset) }));
    }
    addImages();
    return texts;
  };
}

/** A reply with neither text nor calls is left out, because most providers refuse one. */
function replyText(message: AssistantMessage, target: Target): string {
  const { content, toolCalls = [], reasoning } = message;
  if (toolCalls.length === 0 && content.trim() === '') return '';
  const { preset } = target;
  const { reasoningField, reasoning_details, extra_content } = (ownData(message, target) ?? {}) as ChatData;

  const calls = toolCalls.map((call) => {
    const { id, name, arguments: text } = wireCall(call, target);
    const invocation = { name, arguments: text };
    return { id, type: 'function', function: invocation, extra_content: ownData(call, target)?.extra_content };
  });
  if (preset.standInSignature && calls.length > 0) {
    calls[0].extra_content ??= extra_content ?? { google: { thought_signature: preset.standInSignature } };
  }
  return JSON.stringify({
    role: 'assistant',
    content: content.trim() ? content : preset.noNullContent ? '' : null,
    reasoning_content: preset.needsReasoning ? '' : undefined,
    ...(reasoningField && { [reasoningField]: reasoning ?? '' }),
    reasoning_details: reasoning_details && withTexts(reasoning_details, reasoning),
    extra_content,
    tool_calls: calls.length > 0 ? calls : undefined,
  });
}

function resultEntry({ content, name }: ToolMessage, id: string, preset: Preset): ResultEntry {
  const images = typeof content === 'string' ? [] : content.filter((part) => part.type === 'image');
  const said = textOf(content) || (images.length > 0 ? 'The result is in the images that follow.' : '');
  const text = JSON.stringify({ role: 'tool', tool_call_id: id, content: wireContent(said, preset) });
  if (images.length === 0) return { text };
  // The label keeps the model from taking a tool's images for the user's.
  const parts: ContentPart[] = [{ type: 'text', text: `Images from the result of ${name} (call ${id}):` }, ...images];
  return { text, images: JSON.stringify(wireContent(parts, preset)).slice(1, -1) };
}

function wireContent(content: Content, preset: Preset): string | object[] {
  if (typeof content === 'string') return preset.noEmptyText && content.trim() === '' ? '(empty)' : content;
  const parts = content.filter((part) => part.type !== 'text' || part.text !== '');
  if (parts.length === 0) return wireContent('', preset);
  return parts.map((part) => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    if (!preset.inlineImagesOnly || part.url.startsWith('data:')) {
      return { type: 'image_url', image_url: { url: part.url } };
    }
    return { type: 'text', text: `(An image that cannot be shown to you: ${part.url})` };
  });
}
