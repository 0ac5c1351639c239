import { unescape } from 'node:querystring';
import type { JsonSchema } from '../../messages/tool-definition';
import { fingerprint, isObject } from '../../json/json-value';
import { isDateTime, isLocalTime } from './dates';
import { formatTest, matches, toRegExp } from './formats';

/** Schemas whose value becomes a `Date`. */
export const dateSchemas = new WeakSet<JsonSchema>();

/** Schemas of a date-time that may lack its zone. */
export const localTimeSchemas = new WeakSet<JsonSchema>();

/** Schemas that take any value but `null`, which no keyword that every provider accepts can say. */
export const notNullSchemas = new WeakSet<JsonSchema>();

/** Names the keywords of a schema that the user's own validators judge, perhaps after a transform. */
export type Deferred = (schema: JsonSchema) => readonly string[] | undefined;

type Test = (value: never) => boolean;

/** A JSON Schema made ready to run, with its references resolved. Validation, repair and feedback all walk these. */
export class Rule {
  /** `false` as a schema: nothing fits. */
  forbidden = false;
  /** Reached by more than one route, so a walk must remember its results or take exponential time. */
  shared = false;
  types?: readonly string[];
  options?: readonly unknown[];
  /** The checks of the value itself, apart from its type and its members. */
  tests: Test[] = [];
  required: readonly string[] = [];
  properties = new Map<string, Rule>();
  patternProperties: [RegExp, Rule][] = [];
  otherProperties?: Rule;
  propertyNames?: Rule;
  firstItems: Rule[] = [];
  otherItems?: Rule;
  /** `allOf` and `$ref`. */
  parts: Rule[] = [];
  unions: { branches: Rule[]; exclusive: boolean }[] = [];
  not?: Rule;
  condition?: { test: Rule; met?: Rule; unmet?: Rule };

  constructor(readonly schema: JsonSchema = {}) {}

  /** Whether an object has this property by name, and may lack it. */
  isOptional(key: string): boolean {
    return this.properties.get(key)?.forbidden === false && !this.required.includes(key);
  }

  /** The rule for one item of a list or one property of an object. */
  member(key: string | number): Rule | undefined {
    if (typeof key === 'number') return this.firstItems[key] ?? this.otherItems;
    const declared = this.properties.get(key);
    if (this.patternProperties.length === 0) return declared ?? this.otherProperties;
    const parts = this.patternProperties.filter(([pattern]) => matches(pattern, key)).map(([, rule]) => rule);
    if (declared) parts.push(declared);
    return parts.length > 1 ? Object.assign(new Rule(), { parts }) : (parts[0] ?? this.otherProperties);
  }
}

/** What a reference such as `#/$defs/Item` points to. */
export function resolvePointer(root: JsonSchema, reference: string): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  let target: unknown = root;
  for (const part of reference.split('/').slice(1)) {
    const key = unescape(part).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return undefined;
    target = (target as JsonSchema)[key];
  }
  return target;
}

/** Makes the rule for `start`, whose references point into `root`. */
export function toRule(start: unknown, root: JsonSchema, deferred?: Deferred): Rule {
  const rules = new Map<unknown, Rule>();
  const optional = (schema: unknown): Rule | undefined => (schema === undefined ? undefined : build(schema));
  const list = (schemas: unknown): Rule[] => (Array.isArray(schemas) ? schemas.map(build) : []);
  const named = (schemas: unknown): [string, Rule][] =>
    Object.entries(schemas ?? {}).map(([key, schema]) => [key, build(schema)]);

  function build(source: unknown): Rule {
    if (!isObject(source)) return Object.assign(new Rule(), { forbidden: source === false });
    const known = rules.get(source);
    if (known) return Object.assign(known, { shared: true });
    const skipped = deferred?.(source);
    const schema = skipped
      ? Object.fromEntries(Object.entries(source).filter(([key]) => !skipped.includes(key)))
      : source;
    const rule = new Rule(source);
    rules.set(source, rule);

    if (schema.type) rule.types = [schema.type, schema.nullable === true ? 'null' : []].flat() as string[];
    rule.options = 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined);
    for (const [keyword, limit] of Object.entries(schema)) {
      const test = Object.hasOwn(KEYWORD_TESTS, keyword) && KEYWORD_TESTS[keyword](limit as never);
      const mayBeLocal = keyword === 'format' && localTimeSchemas.has(source);
      if (test) rule.tests.push(mayBeLocal ? strings((text) => isDateTime(text) || isLocalTime(text)) : test);
    }
    if (notNullSchemas.has(source)) rule.tests.push((value) => value !== null);
    rule.required = (schema.required as string[] | undefined) ?? [];
    rule.properties = new Map(named(schema.properties));
    rule.patternProperties = named(schema.patternProperties).map(([pattern, member]) => [toRegExp(pattern), member]);
    rule.otherProperties = optional(schema.additionalProperties);
    rule.propertyNames = optional(schema.propertyNames);
    rule.firstItems = list(schema.prefixItems ?? schema.items);
    rule.otherItems = optional(Array.isArray(schema.items) ? schema.additionalItems : schema.items);
    rule.parts = list(schema.allOf);
    if (typeof schema.$ref === 'string') rule.parts.push(build(resolvePointer(root, schema.$ref)));
    if (schema.anyOf) rule.unions.push({ branches: list(schema.anyOf), exclusive: false });
    if (schema.oneOf) rule.unions.push({ branches: list(schema.oneOf), exclusive: true });
    rule.not = optional(schema.not);
    if ('if' in schema)
      rule.condition = { test: build(schema.if), met: optional(schema.then), unmet: optional(schema.else) };
    return rule;
  }
  return build(start);
}

const numbers =
  (test: (value: number) => boolean): Test =>
  (value) =>
    typeof value !== 'number' || test(value);
const strings =
  (test: (value: string) => boolean): Test =>
  (value) =>
    typeof value !== 'string' || test(value);
const lists =
  (test: (value: unknown[]) => boolean): Test =>
  (value) =>
    !Array.isArray(value) || test(value);
const sizes =
  (test: (size: number) => boolean): Test =>
  (value) =>
    !isObject(value) || test(Object.keys(value).length);

/** For each keyword that looks at one value alone, what makes its test. */
export const KEYWORD_TESTS: Record<string, (limit: never) => Test | undefined> = {
  const: (option: unknown) => oneOf([option]),
  enum: oneOf,
  minimum: (limit: number) => numbers((value) => value >= limit),
  maximum: (limit: number) => numbers((value) => value <= limit),
  exclusiveMinimum: (limit: number) => numbers((value) => value > limit),
  exclusiveMaximum: (limit: number) => numbers((value) => value < limit),
  multipleOf: (step: number) => numbers((value) => isMultiple(value, step)),
  minLength: (limit: number) => strings((text) => text.length >= 2 * limit || characterCount(text) >= limit),
  maxLength: (limit: number) => strings((text) => text.length <= limit || characterCount(text) <= limit),
  pattern: (pattern: string) => strings(matches.bind(null, toRegExp(pattern))),
  format: formatTest,
  minItems: (limit: number) => lists((items) => items.length >= limit),
  maxItems: (limit: number) => lists((items) => items.length <= limit),
  uniqueItems: (unique: boolean) => lists((items) => !unique || new Set(items.map(fingerprint)).size === items.length),
  minProperties: (limit: number) => sizes((size) => size >= limit),
  maxProperties: (limit: number) => sizes((size) => size <= limit),
};

function oneOf(options: unknown[]): Test {
  const isComposite = (value: unknown): boolean => typeof value === 'object' && value !== null;
  const scalars = new Set(options);
  const composites = new Set(options.filter(isComposite).map(fingerprint));
  return (value) => scalars.has(value) || (composites.size > 0 && composites.has(fingerprint(value)));
}

/** 19.99 is a multiple of 0.01, though binary division is off in the last digit. */
function isMultiple(value: number, step: number): boolean {
  if (Number.isInteger(step)) return value % step === 0;
  const quotient = value / step;
  return Math.abs(quotient - Math.round(quotient)) <= 2 * Number.EPSILON * Math.abs(quotient);
}

function characterCount(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += text.codePointAt(at)! > 0xffff ? 2 : 1) count++;
  return count;
}
