const SPELLINGS = [
  ['false', 'true'],
  ['0', '1'],
];

/**
 * Runs a property's `@Transform` on the typed value that a model sent. Many were written for query strings:
 * `value === 'true'` would turn `true` into `false`, and `value.split(',')` would throw on a list.
 * Such a transform is given the text that stands for the same value.
 */
export function runOnTypedValue(run: (value: unknown) => unknown, value: unknown): unknown {
  if (typeof value === 'boolean') {
    const gives = (input: unknown, expected: boolean): boolean => {
      try {
        return run(input) === expected;
      } catch {
        return false;
      }
    };
    if (gives(value, value) || SPELLINGS.some(([no, yes]) => gives(no, false) && gives(yes, true))) return value;
  }
  try {
    return run(value);
  } catch (error) {
    if (!Array.isArray(value) || !value.every((item) => /^(string|number)$/.test(typeof item))) throw error;
    const list = value.length > 0 ? run(value.join(',')) : [];
    if (!Array.isArray(list) || list.length !== value.length) throw error;
    return list;
  }
}
