import { ToolException } from '../index';

/** Up to `maxChars` of a text from `offset`, with a note on how to get the rest. */
export function textPage(text: string, offset: number, maxChars: number): string {
  if (offset > text.length) throw new ToolException(`The offset is past the end: there are ${text.length} characters.`);
  let end = offset + maxChars;
  // A character of two code units stays whole.
  if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
  const page = text.slice(offset, end);
  if (end >= text.length) return page;
  return `${page}\n[${text.length - end} more characters. To go on, repeat the call with offset ${end}.]`;
}
