import { setImmediate as nextTurn } from 'node:timers/promises';
import { ToolException } from '../../index';

const EXCERPT_CHARS = 300;
/** A search lets other work run after this much text, within a long line too. */
const CHARS_PER_TURN = 20_000;
/** Longer than any query, so that no match is lost between two parts of a line. */
const OVERLAP_CHARS = 1000;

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
export async function* matchingLines(text: string, words: string, signal?: AbortSignal): AsyncGenerator<string> {
  let number = 0;
  let pausedAt = 0;
  for (const { 1: line, index: lineStart } of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    number++;
    for (let start = 0; start <= line.length; start += CHARS_PER_TURN) {
      if (lineStart + start - pausedAt >= CHARS_PER_TURN) pausedAt = await nextTurn(lineStart + start, { signal });
      const part = line && tidy(line.slice(start, start + CHARS_PER_TURN + OVERLAP_CHARS));
      const index = part.toLowerCase().indexOf(words);
      if (index < 0) continue;
      yield `${number}: ${line.length > EXCERPT_CHARS ? around(part, index) : line}`;
      break;
    }
  }
}

function tidy(text: string): string {
  // Sorting a long run of combining marks takes quadratic time, and no language has one.
  const bounded = text.replace(/(\p{M}{30})\p{M}{1,1000}/gu, '$1 ');
  return bounded.normalize().replace(/\s{2,}|[^\S ]/g, ' ');
}

function around(text: string, index: number): string {
  const start = Math.max(0, index - EXCERPT_CHARS / 3);
  return `…${text.slice(start, start + EXCERPT_CHARS).toWellFormed()}…`;
}
