const SPELLINGS = [
  ['false', 'true'],
  ['0', '1'],
];

/**
 * Runs a property's `@Transform` on the typed value that a model sent. Many were written for query strings:
 * `value === 'true'` would turn `true` into `false`, and `value.split(',')` and `JSON.parse(value)` would throw on a
 * list. Such a transform is given the text that stands for the same value.
 * @param json The value as it was sent.
 */
export function runOnTypedValue(run: (value: unknown) => unknown, value: unknown, json: unknown): unknown {
  const attempt = (input: unknown): unknown => {
    try {
      return run(input);
    } catch {
      return undefined;
    }
  };
  if (typeof value === 'boolean') {
    const readsText = ([no, yes]: string[]): boolean => attempt(no) === false && attempt(yes) === true;
    return attempt(value) === value || SPELLINGS.some(readsText) ? value : run(value);
  }
  if (typeof json !== 'object' || json === null) return run(value);

  const fromJsonText = (): unknown => {
    const text = JSON.stringify(json);
    const parsed = attempt(text);
    // One that wraps or splits the text has not parsed it.
    const isWrapped = Array.isArray(parsed) && typeof parsed[0] === 'string' && text.startsWith(parsed[0] || '-');
    return keepsAll(parsed, json) && !isWrapped ? parsed : undefined;
  };
  try {
    const result = run(value);
    // A transform that catches its own parse error gives nothing, or an empty value.
    return isEmpty(result) || Array.isArray(json) !== Array.isArray(result) ? (fromJsonText() ?? result) : result;
  } catch (error) {
    const isOfScalars = Array.isArray(value) && value.every((item) => /^(string|number)$/.test(typeof item));
    const list = isOfScalars ? (value.length > 0 ? attempt(value.join(',')) : []) : undefined;
    const result = keepsAll(list, json) ? list : fromJsonText();
    if (result === undefined) throw error;
    return result;
  }
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}

function keepsAll(result: unknown, json: object): boolean {
  if (Array.isArray(json)) return Array.isArray(result) && result.length === json.length;
  return typeof result === 'object' && result !== null && !Array.isArray(result) && (!isEmpty(result) || isEmpty(json));
}
