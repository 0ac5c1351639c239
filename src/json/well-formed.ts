/**
 * JSON text with U+FFFD in place of each half of a surrogate pair, which some providers refuse.
 * `JSON.stringify` writes such a half, and no whole pair, as an escape.
 */
export function wellFormed(json: string): string {
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (escape) => (escape.length === 2 ? escape : '\ufffd'));
}
