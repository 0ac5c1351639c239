import { isObject } from '../json/json-value';
import { toRegExp } from './structure/formats';

interface Keyword {
  /** The JSON type that it constrains. */
  type: 'number' | 'string' | 'array' | 'object';
  /** What its value must be, in words and as a test. */
  takes: [string, (limit: unknown) => boolean];
}

const NUMBER: Keyword['takes'] = ['a number', Number.isFinite];
const COUNT: Keyword['takes'] = ['a whole number, 0 or more', (limit) => Number.isInteger(limit) && Number(limit) >= 0];

export function isPattern(pattern: unknown): boolean {
  try {
    return typeof pattern === 'string' && !!toRegExp(pattern);
  } catch {
    return false;
  }
}

/** The constraint keywords, which `@Arg`, `@Field` and JSON Schema share. */
export const CONSTRAINTS = new Map<string, Keyword>([
  ['minimum', { type: 'number', takes: NUMBER }],
  ['maximum', { type: 'number', takes: NUMBER }],
  ['exclusiveMinimum', { type: 'number', takes: NUMBER }],
  ['exclusiveMaximum', { type: 'number', takes: NUMBER }],
  ['multipleOf', { type: 'number', takes: ['a number above 0', (step) => Number.isFinite(step) && Number(step) > 0] }],
  ['minLength', { type: 'string', takes: COUNT }],
  ['maxLength', { type: 'string', takes: COUNT }],
  ['pattern', { type: 'string', takes: ['a valid regular expression', isPattern] }],
  ['format', { type: 'string', takes: ['a string', (name) => typeof name === 'string'] }],
  ['minItems', { type: 'array', takes: COUNT }],
  ['maxItems', { type: 'array', takes: COUNT }],
  ['uniqueItems', { type: 'array', takes: ['true or false', (unique) => typeof unique === 'boolean'] }],
  ['minProperties', { type: 'object', takes: COUNT }],
  ['maxProperties', { type: 'object', takes: COUNT }],
]);

/** Whether a constraint keyword means anything for a schema's type. A DTO, or a union of them, is an object. */
export function suits(keyword: string, schema: Record<string, unknown>): boolean {
  const first = Array.isArray(schema.anyOf) && isObject(schema.anyOf[0]) ? schema.anyOf[0] : schema;
  const types = [first.type ?? 'object'].flat().map((type) => (type === 'integer' ? 'number' : type));
  return types.includes(CONSTRAINTS.get(keyword)!.type);
}

/** Sets a keyword. Where the schema has it already, the stricter bound stays. */
export function tighten(schema: Record<string, unknown>, keyword: string, limit: unknown): void {
  const old = schema[keyword];
  if (keyword === 'enum' && Array.isArray(old))
    schema.enum = old.filter((value) => (limit as unknown[]).includes(value));
  else if (typeof old !== 'number' || keyword === 'multipleOf') schema[keyword] = limit;
  else schema[keyword] = (/min/i.test(keyword) ? Math.max : Math.min)(old, limit as number);
}
