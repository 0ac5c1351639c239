import type { Content, ContentPart } from './message';

/** The text of a message's content, without its images. */
export function textOf(content: Content): string {
  if (typeof content === 'string') return content;
  return content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
}

export function isContent(value: unknown): value is Content {
  return typeof value === 'string' || (Array.isArray(value) && value.every(isContentPart));
}

function isContentPart(part: Partial<ContentPart> | null | undefined): boolean {
  if (part?.type === 'text') return typeof part.text === 'string';
  if (part?.type === 'file') return typeof part.url === 'string' && typeof part.mediaType === 'string';
  return part?.type === 'image' && typeof part.url === 'string';
}

/** Adds a paragraph at the end of some content. */
export function withNote(content: Content, note: string): Content {
  return typeof content === 'string' ? `${content}\n\n${note}` : [...content, { type: 'text', text: note }];
}
