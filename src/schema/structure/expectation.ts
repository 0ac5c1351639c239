import { excerpt } from '../../json/excerpt';
import { isObject } from '../../json/json-value';
import type { Rule } from './rule';

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  integer: 'an integer',
  boolean: 'true or false',
  array: 'an array',
  object: 'an object',
  null: 'null',
};

const FORMAT_EXAMPLES = new Map([
  ['date', ' (such as 2025-01-31)'],
  ['date-time', ' (such as 2025-01-31T09:30:00Z)'],
]);

const count = (amount: unknown, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

const PHRASES: Record<string, (limit: unknown) => string> = {
  minimum: (limit) => `at least ${limit}`,
  exclusiveMinimum: (limit) => `greater than ${limit}`,
  maximum: (limit) => `at most ${limit}`,
  exclusiveMaximum: (limit) => `less than ${limit}`,
  multipleOf: (step) => `a multiple of ${step}`,
  minLength: (limit) => `at least ${count(limit, 'character')}`,
  maxLength: (limit) => `at most ${count(limit, 'character')}`,
  format: (name) => `in ${name} format${FORMAT_EXAMPLES.get(name as string) ?? ''}`,
  pattern: (pattern) => `matching /${excerpt(pattern as string, 200)}/`,
  minItems: (limit) => `at least ${count(limit, 'item')}`,
  maxItems: (limit) => `at most ${count(limit, 'item')}`,
  uniqueItems: () => 'without duplicates',
  minProperties: (limit) => `at least ${count(limit, 'key')}`,
  maxProperties: (limit) => `at most ${count(limit, 'key')}`,
};

/** What a rule asks of the value itself, such as "an integer, at least 1". */
export function expectation(rule: Rule): string {
  if (rule.forbidden) return 'nothing here';
  if (rule.options) return oneOf(rule.options);
  const { schema, types, parts, unions } = rule;
  const items = rule.firstItems.length === 0 && isScalar(rule.otherItems) ? rule.otherItems : undefined;
  const phrases = [
    types?.map((type) => TYPE_NAMES[type]).join(' or '),
    ...parts.map(expectation),
    ...unions.map(({ branches }) => alternatives(branches)),
    ...Object.keys(PHRASES).map((key) => (schema[key] ?? false) !== false && PHRASES[key](schema[key])),
    items && `each item ${expectation(items)}`,
  ];
  return [...new Set(phrases.filter(Boolean))].join(', ') || 'a value';
}

/** Such a rule is said in a few words, and cannot lead back to the list that holds it. */
function isScalar(rule: Rule | undefined): boolean {
  if (!rule || rule.parts.length > 0 || rule.unions.length > 0) return false;
  return Boolean(rule.options ?? rule.types?.every((type) => type !== 'array' && type !== 'object'));
}

export function alternatives(branches: Rule[]): string {
  const phrases = branches.map((branch) => {
    const keys = branch.required.length > 0 ? ` with ${listOf(branch.required)}` : '';
    return expectation(branch) + keys;
  });
  return [...new Set(phrases)].join(', or ');
}

export function oneOf(options: readonly unknown[]): string {
  return `${options.length > 1 ? 'one of ' : ''}${listOf(options.map((option) => JSON.stringify(option)))}`;
}

/** A list short enough for one line of feedback. */
export function listOf(names: readonly string[]): string {
  let size = 0;
  const shown = names.filter((name, index) => (size += name.length + 2) <= 600 || index === 0);
  return shown.join(', ') + (shown.length < names.length ? ` and ${names.length - shown.length} others` : '');
}

export function received(value: unknown): string {
  if (Array.isArray(value)) return `an array of ${count(value.length, 'item')}`;
  if (isObject(value)) return `an object of ${count(Object.keys(value).length, 'key')}`;
  if (typeof value === 'function' || typeof value === 'bigint') return `a ${typeof value}`;
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(excerpt(value, 60)) + (value.length > 60 ? ` (${[...value].length} characters)` : '');
}
