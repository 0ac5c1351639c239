import { UsageError } from '../errors';

/** The most characters of a name that go into an index. PostgreSQL refuses entries of over 2,700 bytes. */
export const INDEXED_LENGTH = 1000;

/** 132 bits of a text's SHA-256. */
export function digest(text: string): string {
  const { createHash } = require('node:crypto') as typeof import('node:crypto');
  return createHash('sha256').update(text).digest('base64url').slice(0, 22);
}

/** Any string as printable ASCII that sorts as the string does. Characters below `%` are left free as separators. */
export function sortable(text: string): string {
  return text.replace(/[^&-}]/g, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return character < '&' ? `%${code.padStart(2, '0')}` : `~${code.padStart(4, '0')}`;
  });
}

/** Makes sortable text short enough for an index, and keeps it unique. */
export function bounded(text: string): string {
  return text.length > INDEXED_LENGTH ? text.slice(0, INDEXED_LENGTH) + digest(text) : text;
}

/** Refuses anything but a list of strings, since a missing id must not become a namespace that users share. */
export function checkSegments(segments: readonly string[], name: string): void {
  if (!Array.isArray(segments)) throw new UsageError(`The ${name} must be a list of strings, such as ['users', id].`);
  for (const [index, segment] of segments.entries()) checkString(segment, `${name}[${index}]`);
}

export function checkString(value: string, name: string): void {
  if (typeof value === 'string') return;
  throw new UsageError(`The ${name} must be a string, not ${value === null ? 'null' : typeof value}.`);
}

function folderOf(segments: readonly string[]): string {
  return segments.map((segment) => `${sortable(segment)}$`).join('');
}

/** The unique name of an item or a thread. The paths under one namespace or scope sort together. */
export function pathOf(segments: readonly string[], name: string): string {
  return bounded(`${folderOf(segments)}#${sortable(name)}`);
}

/** The paths from `from` up to but without `to` hold all that is under these segments, and more if they are very long. */
export function pathRange(segments: readonly string[]): { from: string; to: string } {
  const from = folderOf(segments).slice(0, INDEXED_LENGTH);
  return { from, to: `${from}\x7f` };
}
