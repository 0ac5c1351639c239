import { LONGEST_TIMER_MS } from '../async/timer-limit';
import { UsageError } from '../errors';
import { isObject } from '../json/json-value';

/** A test of an option's value, and the words for what passes. */
export type Rule = [isValid: (value: unknown) => boolean, expected: string];

export type OptionRules<Options> = { [Name in keyof Required<Options>]: Rule };

export const isFunction = (value: unknown): boolean => typeof value === 'function';
export const isText = (value: unknown): boolean => typeof value === 'string';
export const isCount = (value: unknown): boolean =>
  value === Infinity || (Number.isInteger(value) && Number(value) > 0);

export const TEXT: Rule = [isText, 'a text'];
export const FLAG: Rule = [(value) => typeof value === 'boolean', 'true or false'];
export const LIST: Rule = [Array.isArray, 'a list'];
export const OBJECT: Rule = [isObject, 'an object'];
export const FUNCTION: Rule = [isFunction, 'a function'];
export const SIGNAL: Rule = [(value) => isFunction(Object(value).throwIfAborted), 'an AbortSignal'];
export const COUNT: Rule = [isCount, 'a whole number above 0'];
export const DURATION: Rule = [
  (value) => typeof value === 'number' && value > 0 && value <= LONGEST_TIMER_MS,
  'a number of milliseconds, above 0 and below 2^31',
];

export function wholeNumber(least: number, most?: number): Rule {
  return [
    (value) => Number.isSafeInteger(value) && Number(value) >= least && Number(value) <= (most ?? Infinity),
    most === undefined ? `a whole number, ${least} or more` : `a whole number from ${least} to ${most}`,
  ];
}

/** A misspelt `approval` or `scope` would switch a guard off without a sound, so unknown options are mistakes too. */
export function optionMistakes<Options extends object>(options: Options, rules: OptionRules<Options>): string[] {
  const mistakes: string[] = [];
  for (const [name, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, name) ? rules[name as keyof Options] : undefined;
    if (!rule) mistakes.push(`there is no option "${name}". Use one of ${Object.keys(rules).join(', ')}.`);
    else if (value !== undefined && !rule[0](value)) mistakes.push(`${name} must be ${rule[1]}.`);
  }
  return mistakes;
}

/** Throws one `UsageError` with every mistake. `where` names what took the options. */
export function checkOptions<Options extends object>(
  where: string,
  options: Options,
  rules: OptionRules<Options>,
): void {
  const mistakes = isObject(options) ? optionMistakes(options, rules) : ['the options must be an object.'];
  if (mistakes.length > 0) throw new UsageError(mistakes.map((mistake) => `${where}: ${mistake}`).join('\n'));
}
