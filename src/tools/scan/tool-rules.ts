import type { ToolOptions } from '../../decorators/tool-options';
import { isObject } from '../../json/json-value';
import { FLAG, isFunction, isText, optionMistakes, TEXT } from '../../options/check-options';
import type { OptionRules, Rule } from '../../options/check-options';

const isSwitch = (value: unknown): boolean => typeof value === 'boolean' || isFunction(value);
const isClassList = (value: unknown): boolean => Array.isArray(value) && value.every(isFunction);

export const ERROR_POLICY: Rule = [
  (value) =>
    isText(value) ||
    (isSwitch(value) && !/^class\b/.test(String(value))) ||
    isClassList(value) ||
    isClassList((value as { on?: unknown } | null)?.on),
  'true, false, a text, a function, a list of error classes, or { on: [classes], message }',
];

const TOOL_RULES: OptionRules<ToolOptions> = {
  description: TEXT,
  name: TEXT,
  title: TEXT,
  returnDirect: [isSwitch, 'true, false or a function of the result'],
  handleToolError: ERROR_POLICY,
  handleValidationError: [(value) => isText(value) || isFunction(value), 'a text or a function'],
  timeoutMs: [(value) => typeof value === 'number' && value > 0, 'a number above 0'],
  retries: [(value) => Number.isInteger(value) && Number(value) >= 0, 'a whole number'],
  idempotent: FLAG,
  readOnly: FLAG,
  returns: [(value) => isObject(value) || isFunction(value), 'a type such as () => [Order], or a schema'],
  external: FLAG,
  lock: [isFunction, 'a function that gives the key'],
  enabled: [isFunction, 'a function of the runtime'],
  authorize: [isFunction, 'a function of the arguments and the runtime'],
  approval: [isSwitch, 'true, false or a function of the arguments and the runtime'],
};

export function toolOptionMistakes(options: ToolOptions): string[] {
  if (!isObject(options)) return ["@Tool takes an object. Write @Tool({ description: '…' })."];
  const mistakes = optionMistakes(options, TOOL_RULES);
  if (String(options.description ?? '').trim() === '') {
    mistakes.push("the description is missing. Tell the model what the tool does: @Tool({ description: '…' }).");
  }
  if (options.retries && !options.idempotent && !options.readOnly) {
    mistakes.push('retries would run the method again. Add idempotent: true if that is safe, or remove retries.');
  }
  return mistakes;
}
