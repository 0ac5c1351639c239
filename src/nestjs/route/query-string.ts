import type { JsonObject } from '../../json/json-value';

type Pair = [name: string, text: string];

/** A list repeats its key, and an object uses brackets. `readsBrackets` says that the parser takes `ids[]=1` for a list. */
export function queryOf(values: JsonObject, readsBrackets: boolean): URLSearchParams {
  const pairsOf = (name: string, value: unknown): Pair[] => {
    if (value === null) return [];
    if (typeof value !== 'object') return [[name, String(value)]];
    if (Array.isArray(value) && value.every((item) => typeof item !== 'object'))
      return value.flatMap((item) => pairsOf(value.length === 1 && readsBrackets ? `${name}[]` : name, item));
    return Object.entries(value).flatMap(([key, member]) => pairsOf(`${name}[${key}]`, member));
  };
  return new URLSearchParams(Object.entries(values).flatMap(([name, value]) => pairsOf(name, value)));
}

/** Most parsers read a list of one as text, and no spelling tells them otherwise. This puts such lists back. */
export function restoreLists(read: Record<string, unknown>, sent: object): void {
  for (const [key, value] of Object.entries(sent)) {
    const got = Object.hasOwn(read, key) && read[key];
    if (Array.isArray(value) && typeof got === 'string') read[key] = [got];
    else if (value && got && typeof value === 'object' && typeof got === 'object')
      restoreLists(got as typeof read, value);
  }
}
