import type { ToolOptions } from '../decorators/tool-options';

/** For each option, a test of its value and the words for what passes. */
export type OptionRules<Options> = {
  [Name in keyof Required<Options>]: [isValid: (value: unknown) => boolean, expected: string];
};

export const isFunction = (value: unknown): boolean => typeof value === 'function';
export const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null;
export const isCount = (value: unknown): boolean =>
  value === Infinity || (Number.isInteger(value) && Number(value) > 0);

const isText = (value: unknown): boolean => typeof value === 'string';
const isSwitch = (value: unknown): boolean => typeof value === 'boolean' || isFunction(value);
const isClassList = (value: unknown): boolean => Array.isArray(value) && value.every(isFunction);

export const ERROR_POLICY: OptionRules<ToolOptions>['handleToolError'] = [
  (value) =>
    isText(value) ||
    (isSwitch(value) && !/^class\b/.test(String(value))) ||
    isClassList(value) ||
    isClassList((value as { on?: unknown } | null)?.on),
  'true, false, a text, a function, a list of error classes, or { on: [classes], message }',
];

const TOOL_RULES: OptionRules<ToolOptions> = {
  description: [isText, 'a text'],
  name: [isText, 'a text'],
  returnDirect: [isSwitch, 'true, false or a function of the result'],
  handleToolError: ERROR_POLICY,
  handleValidationError: [(value) => isText(value) || isFunction(value), 'a text or a function'],
  timeoutMs: [(value) => typeof value === 'number' && value > 0, 'a number above 0'],
  retries: [(value) => Number.isInteger(value) && Number(value) >= 0, 'a whole number'],
  idempotent: [(value) => typeof value === 'boolean', 'true or false'],
  lock: [isFunction, 'a function that gives the key'],
  enabled: [isFunction, 'a function of the runtime'],
  authorize: [isFunction, 'a function of the arguments and the runtime'],
  approval: [isSwitch, 'true, false or a function of the arguments and the runtime'],
};

/** A misspelt `approval` or `scope` would switch a guard off without a sound, so unknown options are mistakes too. */
export function optionMistakes<Options extends object>(options: Options, rules: OptionRules<Options>): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    if (!Object.hasOwn(rules, name))
      return `there is no option "${name}". Use one of ${Object.keys(rules).join(', ')}.`;
    const [isValid, expected] = rules[name as keyof Options];
    return value === undefined || isValid(value) ? [] : `${name} must be ${expected}.`;
  });
}

export function toolOptionMistakes(options: ToolOptions): string[] {
  if (!isObject(options)) return ["@Tool takes an object. Write @Tool({ description: '…' })."];
  const mistakes = optionMistakes(options, TOOL_RULES);
  if (String(options.description ?? '').trim() === '') {
    mistakes.push("the description is missing. Tell the model what the tool does: @Tool({ description: '…' }).");
  }
  if (options.retries && !options.idempotent) {
    mistakes.push('retries would run the method again. Add idempotent: true if that is safe, or remove retries.');
  }
  return mistakes;
}
