import { unescape } from 'node:querystring';
import { textOf } from '../messages/content';
import type { ContentPart, Message } from '../messages/message';

export type MediaPart = Exclude<ContentPart, { type: 'text' }>;

const TEXT_TYPES = /^text\/|^application\/(.*\+)?(json|xml|yaml)\b/i;
const DATA_URL = /^data:([^,]*),/i;

/** The media type and the bytes, in base64, of a `data:` URL. Nothing for any other. */
export function inlineData(url: string): { mediaType: string; base64: string } | undefined {
  const [start, header] = DATA_URL.exec(url) ?? [];
  if (!start) return undefined;
  const data = url.slice(start.length);
  const base64 = /;base64$/i.test(header) ? data : Buffer.from(unescape(data)).toString('base64');
  return { mediaType: header.split(';')[0], base64 };
}

/** A part as a model can have it: as it is if the model `takes` it, a text file as text, and otherwise as a note. */
export function partFor(given: ContentPart, takes: (part: MediaPart) => boolean): ContentPart {
  if (given.type === 'text') return given;
  const part: MediaPart = given.type === 'file' && /^image\//i.test(given.mediaType) ? imageOf(given) : given;
  const isInline = DATA_URL.test(part.url);
  const name = part.type === 'file' ? [part.filename, part.mediaType].filter(Boolean).join(', ') : '';
  if (part.type === 'file' && isInline && TEXT_TYPES.test(part.mediaType)) {
    return { type: 'text', text: `(The file ${name}:)\n${Buffer.from(inlineData(part.url)!.base64, 'base64')}` };
  }
  if (takes(part)) return part;
  const which = [name, isInline ? '' : part.url].filter(Boolean).join(', ');
  const kind = part.type === 'file' ? 'A file' : 'An image';
  return { type: 'text', text: `(${kind} that cannot be shown to you${which && `: ${which}`})` };
}

/**
 * For APIs whose results hold only text: the media of a round's results follow them in one user message.
 *
 * @param takes Whether the model takes a part from the user.
 */
export function mediaAfterResults(
  messages: readonly Message[],
  takes: (part: MediaPart) => boolean,
): readonly Message[] {
  if (!messages.some(({ role, content }) => role === 'tool' && typeof content !== 'string')) return messages;
  let moved: ContentPart[] = [];
  return messages.flatMap((message, index): Message | Message[] => {
    if (message.role !== 'tool') return message;
    if (typeof message.content !== 'string') {
      const parts = message.content.map((part) => partFor(part, takes));
      const media = parts.filter(({ type }) => type !== 'text');
      const kind = media.some(({ type }) => type === 'file') ? 'Files' : 'Images';
      // The label keeps the model from taking a tool's media for the user's.
      const label = `${kind} from the result of ${message.name} (call ${message.toolCallId}):`;
      if (media.length > 0) moved.push({ type: 'text', text: label }, ...media);
      const pointer = media.length > 0 ? `The result is in the ${kind.toLowerCase()} that follow.` : '';
      message = { ...message, content: textOf(parts) || pointer };
    }
    if (moved.length === 0 || messages[index + 1]?.role === 'tool') return message;
    const content = moved;
    moved = [];
    return [message, { role: 'user', content, synthetic: true }];
  });
}

export function isPdf(part: MediaPart): boolean {
  return part.type === 'file' && /^application\/pdf\b/i.test(part.mediaType);
}

function imageOf({ url }: MediaPart): MediaPart {
  return { type: 'image', url };
}
