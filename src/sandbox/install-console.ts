/* istanbul ignore file -- sent into the sandbox as source text */

/** Runs inside the sandbox. Gives it a `console`, and returns its `log`. */
export function installConsole(write: (line: string) => void, maxChars: number): (value: unknown) => void {
  // Reads as JSON, but keeps what JSON would drop or turn into null: undefined, NaN, BigInt, Map and Set.
  function inspect(value: unknown, parents: unknown[]): string {
    if (typeof value === 'string') return JSON.stringify(value.slice(0, maxChars));
    if (typeof value === 'function') return `[Function ${value.name}]`;
    if (typeof value !== 'object' || value === null || value instanceof Error || value instanceof RegExp) {
      return String(value);
    }
    if (parents.includes(value)) return '[Circular]';
    if (value instanceof Promise) return '[Promise: await it to get its value]';
    const inner = (item: unknown): string => inspect(item, [...parents, value]);
    if ('toJSON' in value && typeof value.toJSON === 'function') return inner(value.toJSON());
    if (value instanceof Map || value instanceof Set || Array.isArray(value) || ArrayBuffer.isView(value)) {
      const items = `[${list(value as Iterable<unknown>, inner)}]`;
      return Array.isArray(value) ? items : `${value.constructor.name} ${items}`;
    }
    return `{${list(Object.entries(value), ([key, item]) => `${JSON.stringify(key)}:${inner(item)}`)}}`;
  }

  function list<Item>(items: Iterable<Item>, describe: (item: Item) => string): string {
    let text = '';
    for (const item of items) {
      text += `,${describe(item)}`;
      if (text.length > maxChars + 1) break;
    }
    return text.slice(1);
  }

  const show = (value: unknown): string => (typeof value === 'string' ? value : inspect(value, [])).slice(0, maxChars);
  // As JSON, because a plain string is cut at its first NUL on the way out.
  const log = (...values: unknown[]): void => write(JSON.stringify(values.map(show).join(' ')));
  Object.assign(globalThis, { console: { log, info: log, debug: log, warn: log, error: log, dir: log, table: log } });
  return log;
}
