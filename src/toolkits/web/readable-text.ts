/* istanbul ignore file -- a job, sent to a child process as source text */
import type { FormatCallback } from 'html-to-text';

/** The title and text of a page, with its links made absolute so that they can be fetched in turn. */
export function readableText(
  { url, text }: { url: string; text: string },
  converter: typeof import('html-to-text'),
): string {
  const MAX_TEXT_CHARS = 5_000_000;

  const link: FormatCallback = (element, walk, builder) => {
    walk(element.children, builder);
    const { href = '#' } = element.attribs;
    const target = !href.startsWith('#') && URL.canParse(href, url) ? new URL(href, url).href : '';
    if (/^(https?|mailto):/.test(target) && target.length <= 2000) builder.addInline(` [${target}]`);
  };
  // Cells stay apart without being padded to the width of their column.
  const cell: FormatCallback = (element, walk, builder) => {
    walk(element.children, builder);
    builder.addInline(' | ');
  };
  const each = (selectors: string, format: string, options = {}): { selector: string }[] =>
    selectors.split(' ').map((selector) => ({ selector, format, options }));

  const readable = converter.convert(text, {
    wordwrap: false,
    baseElements: { selectors: [] },
    limits: { maxDepth: 400, maxInputLength: undefined },
    formatters: { link, cell },
    selectors: [
      ...each('script style template svg img iframe nav [hidden]', 'skip'),
      ...each('title tr dt dd caption', 'block', { leadingLineBreaks: 1, trailingLineBreaks: 1 }),
      ...each('h1 h2 h3 h4 h5 h6', 'heading', { uppercase: false, leadingLineBreaks: 2 }),
      ...each('td th', 'cell'),
      // Unmarked, 10³ would read as 103, and a price that is struck out as the current one.
      ...each('sup', 'inlineSurround', { prefix: '^' }),
      ...each('sub', 'inlineSurround', { prefix: '_' }),
      ...each('del s strike', 'inlineSurround', { prefix: '~~', suffix: '~~' }),
      ...each('a', 'link'),
    ],
  });
  if (readable.length > MAX_TEXT_CHARS) throw new Error(`The page has more than ${MAX_TEXT_CHARS} characters of text.`);
  return readable.replace(/ \|$/gm, '').trim();
}
