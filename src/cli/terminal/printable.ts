import { inspect } from 'node:util';
import { excerpt } from '../../json/excerpt';

/** Control characters but for tab and line feed, and the marks that reorder text. */
const UNSAFE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out what a terminal would obey, as `\u001b`. JSON text keeps its meaning. */
export function printable(text: string): string {
  return text
    .replace(/\r(?=\n|$)/g, '')
    .replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** A text or a value on one line, cut to about `length` characters. */
export function oneLine(value: unknown, length: number): string {
  const text = typeof value === 'string' ? value : inspect(value, { depth: 4 });
  return excerpt(text.replace(/\s+/g, ' ').trim(), length);
}
