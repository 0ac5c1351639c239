import type { Fields } from '../data/ask';

/** The object that a text spells, or why it spells none. An empty text is an empty object. */
export function readObject(text: string): { value: Fields; problem?: undefined } | { problem: string } {
  try {
    const value: unknown = JSON.parse(text.trim() || '{}');
    if (typeof value === 'object' && value !== null && !Array.isArray(value)) return { value: value as Fields };
    return { problem: 'This must be a JSON object, such as { "key": "value" }.' };
  } catch (error) {
    return { problem: `This is not JSON: ${(error as Error).message}` };
  }
}
