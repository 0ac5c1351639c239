/** Each piece is bounded, since millions of repeats overflow the stack of the regular expression engine. */
const PIECES = /([A-Z]?[a-z]{1,999})|([A-Z]{1,999})|(\d{1,999})|(\s{1,999})|([!-/:-@[-`{-~]{1,999})|[^]/gu;

/** For any other character, by its length in UTF-8: controls; Greek or Cyrillic; Chinese; emoji. */
const TOKENS_BY_BYTES = [0, 1, 0.55, 1.2, 3];

/**
 * A count of tokens that needs no tokenizer, and errs on the high side for prose, JSON, code, digits and ids alike.
 * Characters divided by four, the usual rule, counts less than half of what numbers, ids or Chinese take.
 */
export function estimateTokens(text: string): number {
  let tokens = 0;
  for (const [piece, word, capitals, digits, space, marks] of text.matchAll(PIECES)) {
    const { length } = piece;
    if (word) tokens += length > 14 ? length / 1.7 : 1 + Math.max(0, length - 3) / 5;
    else if (capitals) tokens += 0.5 + length / 2;
    else if (digits) tokens += Math.ceil(length / 3) + 0.9;
    else if (space) tokens += piece === ' ' ? 0.1 : Math.ceil(length / 4);
    else if (marks) tokens += 0.5 + length / 2;
    else tokens += TOKENS_BY_BYTES[Buffer.byteLength(piece)];
  }
  return Math.ceil(Math.max(tokens, text.length / 3.5));
}
