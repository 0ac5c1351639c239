import { textOf } from './content';
import type { ContentPart, Message } from './message';

const TOKENS_PER_IMAGE = 1500;
/** A page of a document costs about as much as an image, and takes some 50 kB of base64. */
const CHARACTERS_PER_FILE_TOKEN = 30;
/** Room for the frame that a provider puts around each item. */
const FRAME = 12;

/** The tokens of messages, definitions and schemas. */
export type Cost = (items: readonly object[]) => number;

/** Each item is counted once, so the items must not change. */
export function tokenCost(count: (text: string) => number): Cost {
  const known = new WeakMap<object, number>();
  const measure = (item: object): number => {
    const { content = '', ...rest } = item as Partial<Message>;
    const media = typeof content === 'string' ? 0 : content.reduce((sum, part) => sum + mediaTokens(part), 0);
    const tokens = count(textOf(content)) + count(JSON.stringify(rest)) + FRAME + media;
    known.set(item, tokens);
    return tokens;
  };
  return (items) => items.reduce((sum: number, item) => sum + (known.get(item) ?? measure(item)), 0);
}

function mediaTokens(part: ContentPart): number {
  if (part.type === 'text') return 0;
  return TOKENS_PER_IMAGE + (part.type === 'file' ? Math.ceil(part.url.length / CHARACTERS_PER_FILE_TOKEN) : 0);
}
