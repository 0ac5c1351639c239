import { types } from 'node:util';
import { Int } from '../../decorators/value-options';
import type { JsonSchema } from '../../messages/tool-definition';
import { enumValues } from '../apply-options';
import { messageOf } from './properties';
import type { Validator } from './properties';

type Keywords = (...constraints: never[]) => JsonSchema | undefined;

const format =
  (name: string): Keywords =>
  () => ({ format: name });
const isoDate: Keywords = () => ({ anyOf: ['date', 'date-time'].map((name) => ({ type: 'string', format: name })) });
const oneOf = (values: unknown[]): JsonSchema | undefined => (values.length > 0 ? { enum: values } : undefined);
const inEnglish =
  (pattern: string): Keywords =>
  (locale?: string) =>
    (locale ?? 'en-US') === 'en-US' ? { pattern } : undefined;

/** The JSON Schema keywords for each built-in validator that has some. `{}` means that the type says it all. */
const KEYWORDS: Record<string, Keywords> = {
  ...Object.fromEntries(
    ['isString', 'isInt', 'isBoolean', 'isDate', 'isObject', 'isArray', 'isDefined', 'isInstance'].map((name) => [
      name,
      () => ({}),
    ]),
  ),
  isNumber: (options?: { maxDecimalPlaces?: number }) =>
    options?.maxDecimalPlaces === undefined ? {} : { multipleOf: Number(`1e-${options.maxDecimalPlaces}`) },
  isEnum: (members: object) => oneOf(enumValues(Object(members))),
  isIn: (values: unknown[]) => (Array.isArray(values) ? oneOf([...new Set(values)]) : undefined),
  equals: (value: unknown) => ({ enum: [value] }),
  min: (minimum: number) => ({ minimum }),
  max: (maximum: number) => ({ maximum }),
  isPositive: () => ({ exclusiveMinimum: 0 }),
  isNegative: () => ({ exclusiveMaximum: 0 }),
  isDivisibleBy: (multipleOf: number) => ({ multipleOf }),
  isLatitude: () => ({ minimum: -90, maximum: 90 }),
  isLongitude: () => ({ minimum: -180, maximum: 180 }),
  isNotEmpty: () => ({ minLength: 1 }),
  minLength: (minLength: number) => ({ minLength }),
  maxLength: (maxLength: number) => ({ maxLength }),
  isLength: (minLength: number, maxLength?: number) => ({ minLength, ...(maxLength !== undefined && { maxLength }) }),
  matches: (pattern: RegExp | string, modifiers = '') => {
    const { source, flags } = types.isRegExp(pattern) ? pattern : { source: pattern, flags: modifiers };
    return /[imsvy]/.test(flags) ? undefined : { pattern: source };
  },
  isAlpha: inEnglish('^[a-zA-Z]+$'),
  isAlphanumeric: inEnglish('^[a-zA-Z0-9]+$'),
  isEmail: (options?: object) => (Object.keys(options ?? {}).length > 0 ? undefined : { format: 'email' }),
  isUrl: format('uri'),
  isUuid: format('uuid'),
  isFqdn: format('hostname'),
  isIp: (version?: string | number) => (version ? { format: `ipv${version}` } : undefined),
  isRFC3339: format('date-time'),
  isDateString: isoDate,
  isIso8601: isoDate,
  arrayMinSize: (minItems: number) => ({ minItems }),
  arrayMaxSize: (maxItems: number) => ({ maxItems }),
  arrayNotEmpty: () => ({ minItems: 1 }),
  arrayUnique: () => ({ uniqueItems: true }),
  isNotEmptyObject: () => ({ minProperties: 1 }),
};

/** The type that a validator allows, the most exact first. Every other built-in validator takes a string. */
const TYPES: [unknown, string[]][] = [
  [Int, ['isInt']],
  [Number, ['isNumber', 'min', 'max', 'isPositive', 'isNegative', 'isDivisibleBy']],
  [Boolean, ['isBoolean']],
  [Date, ['isDate', 'minDate', 'maxDate']],
  [Object, ['isObject', 'isNotEmptyObject']],
  [
    Array,
    ['isArray', 'arrayMinSize', 'arrayMaxSize', 'arrayNotEmpty', 'arrayUnique', 'arrayContains', 'arrayNotContains'],
  ],
];

const ANY_TYPE = [
  'isDefined',
  'isNotEmpty',
  'isEmpty',
  'isEnum',
  'isIn',
  'isNotIn',
  'equals',
  'notEquals',
  'isInstance',
  'isLatitude',
  'isLongitude',
];

export function typeOf(validators: Validator[]): unknown {
  const names = validators.filter(({ isBuiltIn }) => isBuiltIn).map(({ name }) => name);
  const found = TYPES.find(([, owners]) => owners.some((name) => names.includes(name)));
  return found?.[0] ?? (names.some((name) => !ANY_TYPE.includes(name)) ? String : undefined);
}

export function keywordsOf({ name, constraints, isBuiltIn }: Validator): JsonSchema | undefined {
  return isBuiltIn ? KEYWORDS[name]?.(...((constraints ?? []) as never[])) : undefined;
}

/** A sentence for a built-in rule that JSON Schema cannot express, such as "Must be an IBAN." */
export function noteOf(validator: Validator): string | undefined {
  const { isBuiltIn, constraints = [] } = validator;
  if (!isBuiltIn || (validator.name.endsWith('Date') && typeof constraints[0] === 'function')) return undefined;
  const args = { property: 'it', targetName: '', object: {}, value: undefined, constraints };
  const text = messageOf(validator, args, false).replace(/^(each value in )?it /, '');
  if (!/must|should/.test(text)) return `Must pass the check ${validator.name}.`;
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}
