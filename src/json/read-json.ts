import { excerpt } from './excerpt';
import { isJson } from './is-json';

const mending = (): typeof import('./mend-json') => require('./mend-json');

const MAX_ARGUMENT_BYTES = 8 * 1024 * 1024;
export const MAX_ARGUMENT_DEPTH = 64;

/** A parsed value, or the end of a sentence that starts with what was being read: "The arguments …". */
export type JsonReading = { value: unknown; respelled?: number[] } | { problem: string };

const MAY_LOSE_DIGITS = /\d(?:[eE][-+]?\d|\d{15})|\.\d*0(?!\d)|-0(?![.\d])|\.\d{6}/;
const QUOTE_OR_NUMBER = /"|-?\d[\d.eE+-]*/g;

/** Parses JSON that a model wrote, mending it where nothing is lost. Refuses what is too large, too deep or inexact. */
export function readJson(text: string): JsonReading {
  if (text.length > MAX_ARGUMENT_BYTES / 3 && Buffer.byteLength(text) > MAX_ARGUMENT_BYTES) {
    return { problem: 'cannot be over 8 MiB.' };
  }
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    const mended = mending().mendJson(text);
    if (mended && isJson(mended)) return readJson(mended);
    return { problem: `could not be read as valid JSON. Received: ${excerpt(text, 200)}` };
  }
  const problem = limitProblem(value);
  if (problem) return { problem };
  if (!MAY_LOSE_DIGITS.test(text)) return { value };

  const respelled = new Set<number>();
  for (const literal of numberLiterals(text)) {
    const number = Number(literal);
    if (String(number) === literal && Math.abs(number) <= Number.MAX_SAFE_INTEGER) continue;
    if (!isReadExactly(literal, number)) {
      const advice = 'Where the type allows it, send it as a string.';
      return { problem: `cannot hold ${excerpt(literal, 40)}: that number is too large to be read exactly. ${advice}` };
    }
    respelled.add(number);
  }
  return respelled.size > 0 ? { value, respelled: [...respelled] } : { value };
}

/** Checks the depth and rough size of a value that is already parsed. */
export function limitProblem(value: unknown): string | undefined {
  const size = sizeWith(value, 0, 1);
  if (size === Infinity) return `cannot be nested over ${MAX_ARGUMENT_DEPTH} levels deep.`;
  return size > MAX_ARGUMENT_BYTES ? 'cannot be over 8 MiB.' : undefined;
}

/** Adds a value to the size so far, and stops at the limit. One that is too deep is infinite. */
function sizeWith(value: unknown, size: number, depth: number): number {
  if (size > MAX_ARGUMENT_BYTES) return size;
  if (typeof value !== 'object' || value === null) return size + (typeof value === 'string' ? value.length + 2 : 1);
  if (depth > MAX_ARGUMENT_DEPTH) return Infinity;
  size++;
  if (Array.isArray(value)) for (const item of value) size = sizeWith(item, size, depth + 1);
  else for (const key in value) size = sizeWith(value[key as keyof object], size, depth + 1);
  return size;
}

/** Past 2^53 only a magnitude of up to 15 digits, such as 5.97e24, is sure to mean what was written. */
function isReadExactly(literal: string, number: number): boolean {
  if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) return true;
  if (!Number.isFinite(number)) return false;
  return /[eE]/.test(literal) || /^-?\d{1,15}0*(\.0+)?$/.test(literal);
}

function* numberLiterals(json: string): Generator<string> {
  const token = new RegExp(QUOTE_OR_NUMBER);
  for (let match = token.exec(json); match; match = token.exec(json)) {
    if (match[0] !== '"') {
      yield match[0];
      continue;
    }
    let at = token.lastIndex;
    while (json[at] !== '"') at += json[at] === '\\' ? 2 : 1;
    token.lastIndex = at + 1;
  }
}
