import { setImmediate as nextTurn } from 'node:timers/promises';
import { ToolException } from '../../index';

const EXCERPT_CHARS = 300;
const LINES_PER_TURN = 10_000;

/** Where a line starts. Lines count from 1, and end in LF, CRLF or CR. */
export function startOfLine(text: string, line: number): number {
  const lineEnd = /\r\n?|\n/g;
  for (let count = 1; count < line; count++) {
    if (!lineEnd.test(text)) throw new ToolException(`The file ends at line ${count}.`);
  }
  return lineEnd.lastIndex;
}

/** Takes out the differences that a search ignores: letter case, spacing, and how accents are encoded. */
export function fold(text: string): string {
  return tidy(text).toLowerCase();
}

/** Each line that holds the folded words, as `number: text`. A long line is cut to the part around them. */
export async function* matchingLines(text: string, words: string): AsyncGenerator<string> {
  let number = 1;
  for (const [, line] of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    const index = line ? fold(line).indexOf(words) : -1;
    if (index >= 0) yield `${number}: ${excerpt(line, index)}`;
    if (number++ % LINES_PER_TURN === 0) await nextTurn();
  }
}

function tidy(text: string): string {
  // Sorting a long run of combining marks takes quadratic time, and no language has one.
  const bounded = text.replace(/(\p{M}{30})\p{M}{1,1000}/gu, '$1 ');
  return bounded.normalize().replace(/\s{2,}|[^\S ]/g, ' ');
}

function excerpt(line: string, index: number): string {
  if (line.length <= EXCERPT_CHARS) return line;
  const start = Math.max(0, index - EXCERPT_CHARS / 3);
  return `…${tidy(line)
    .slice(start, start + EXCERPT_CHARS)
    .toWellFormed()}…`;
}
