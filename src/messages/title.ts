import { headOf } from '../json/excerpt';
import { textOf } from './content';
import type { Message } from './message';

const TITLE_LENGTH = 80;

/** A thread's default title: the start of the first user message, on one line. */
export function titleOf(messages: readonly Message[]): string | undefined {
  const text = textOf(messages.find(({ role }) => role === 'user')?.content ?? '');
  return headOf(text.slice(0, 1000).trim().replace(/\s+/g, ' '), TITLE_LENGTH) || undefined;
}
