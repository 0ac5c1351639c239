import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/client';
import type { ContentPart } from '../../index';
import { isObject } from '../../json/json-value';
import { mcpBlock, parsedJson } from '../content';

/** Shorter values cost less than the words that would replace them. */
const LONG_TEXT = 40;

const ROUNDED = '\n[Integers above 9007199254740991 that are not in quotes may have been rounded.]';

/** What the model gets: the content, and after it the structured content, unless the content holds that already. */
export function contentOf({ content, structuredContent: data }: CallToolResult): ContentPart[] {
  const parts = content.filter((block) => block.type !== 'text' || block.text !== '').map(mcpBlock);
  if (data === undefined || (parts.length > 0 && isShownBy(content, data))) return parts;

  const shown = new Set(content.map(payloadOf));
  let mayBeRounded = false;
  const text = JSON.stringify(data, (_, value) => {
    mayBeRounded ||= typeof value === 'number' && Math.abs(value) >= 2 ** 53 && Math.abs(value) < 1e21;
    return typeof value === 'string' && value.length > LONG_TEXT && shown.has(value) ? '[as above]' : value;
  });
  return [...parts, { type: 'text', text: mayBeRounded ? text + ROUNDED : text }];
}

/** Structured content must often be an object, so servers wrap what their content holds: `{ result: [1, 2] }`. */
function isShownBy(content: CallToolResult['content'], data: unknown): boolean {
  const texts = content.flatMap((block) => (block.type === 'text' ? [block.text] : []));
  const values = texts.map((text) => comparable(parsedJson(text) ?? text));
  const squeezed = withoutSpace(texts.join(''));
  const fields = isObject(data) ? Object.values(data as object) : undefined;
  if (fields?.length === 0) return true;
  return [data, ...(fields?.length === 1 ? fields : [])].some((candidate) => {
    if (texts.includes(candidate) || isDeepStrictEqual(candidate, content)) return true;
    const plain = comparable(candidate);
    if ([...values, values].some((value) => isDeepStrictEqual(value, plain))) return true;
    // As in a sentence followed by the JSON. A list alone, such as [1], could be there by chance.
    return isObject(candidate) && squeezed.includes(withoutSpace(JSON.stringify(candidate)));
  });
}

/** A large integer is text in structured content, and a rounded number in JSON that we parsed from the content. */
function comparable(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value), (_, item) => (/^-?\d{16,}$/.test(textOnly(item)) ? Number(item) : item));
}

const textOnly = (value: unknown): string => (typeof value === 'string' ? value : '');
const withoutSpace = (text: string): string => text.replace(/\s+/g, '');

function payloadOf(block: CallToolResult['content'][number]): unknown {
  const { text, data, blob } = Object(block.type === 'resource' ? block.resource : block);
  return text ?? data ?? blob;
}
