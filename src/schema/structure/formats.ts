import { isDate, isDateTime } from './dates';

type FormatTest = (value: unknown) => boolean;

const OWN_FORMATS = new Map<string, (text: string) => boolean>([
  ['date', isDate],
  ['date-time', isDateTime],
  // The pattern that ajv-formats has for this one backtracks badly on long input.
  ['url', (text) => /^(https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text)],
]);

/** The test for a `format`, or nothing if the name is unknown. A value of another type passes. */
export function formatTest(name: string): FormatTest | undefined {
  const own = OWN_FORMATS.get(name);
  if (own) return forType('string', own);
  // This file of ajv-formats loads in a millisecond; its main entry would load ajv.
  const { fullFormats } = require('ajv-formats/dist/formats');
  if (!Object.hasOwn(fullFormats, name)) return undefined;
  const { type = 'string', validate = fullFormats[name] } = fullFormats[name];
  if (validate === true) return () => true;
  return forType(type, typeof validate === 'function' ? validate : (text) => matches(validate, text));
}

function forType(type: string, test: (value: string) => boolean): FormatTest {
  return (value) => typeof value !== type || test(value as string);
}

/** Patterns are Unicode-aware, unless they use an escape such as `\-` that only the older syntax allows. */
export function toRegExp(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return new RegExp(pattern);
  }
}

export function matches(pattern: RegExp, text: string): boolean {
  try {
    return pattern.test(text);
  } catch {
    // On megabytes of text, a pattern can exhaust the stack.
    return false;
  }
}
