import type { Fields } from '../../protocol';

/** The object that a text spells, or why it spells none. An empty text is an empty object. */
export function readObject(text: string): { value: Fields; problem?: undefined } | { problem: string } {
  let value: unknown;
  let isRounded = false;
  try {
    value = JSON.parse(text.trim() || '{}', (_, member: unknown) => {
      isRounded ||= typeof member === 'number' && Math.abs(member) > Number.MAX_SAFE_INTEGER;
      return member;
    });
  } catch (error) {
    return { problem: `This is not JSON: ${(error as Error).message}` };
  }
  if (isRounded) return { problem: 'This has a number that is too large to be read exactly.' };
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return { value: value as Fields };
  return { problem: 'This must be a JSON object, such as { "key": "value" }.' };
}
