import { types } from 'node:util';
import type { JsonSchema } from '../messages/tool-definition';
import type { ValueOptions } from '../decorators/value-options';
import { CONSTRAINTS, suits, tighten } from './keywords';
import { allowNull } from './shape';
import type { Shape } from './shape';
import { hasType } from './structure/fits';
import { formatTest } from './structure/formats';
import { dateSchemas } from './structure/rule';

type Complain = (mistake: string) => void;

const GENERAL_OPTIONS = ['description', 'type', 'optional', 'nullable', 'default', 'enum'];

const BOUNDS = [
  ['minimum', 'maximum'],
  ['minLength', 'maxLength'],
  ['minItems', 'maxItems'],
  ['minProperties', 'maxProperties'],
];

/** The values of a list or a TypeScript enum. A numeric enum also maps each value back to its name. */
export function enumValues(source: object): unknown[] {
  if (Array.isArray(source)) return [...new Set(source)];
  const members = source as Record<string, unknown>;
  const isReverse = (key: string, name: unknown): boolean =>
    typeof members[String(name)] === 'number' && String(members[String(name)]) === key;
  return [...new Set(Object.entries(members).flatMap(([key, value]) => (isReverse(key, value) ? [] : [value])))];
}

export const innermost = (shape: Shape): Shape => (shape.item ? innermost(shape.item) : shape);

/** Writes the constraints of an `@Arg` or a `@Field` into a shape's schema. */
export function applyOptions(shape: Shape, options: ValueOptions, complain: Complain): void {
  const { schema } = shape;
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || GENERAL_OPTIONS.includes(name)) continue;
    if (CONSTRAINTS.has(name)) applyConstraint(shape, name, value, complain);
    else
      complain(`there is no option "${name}". Use one of ${[...GENERAL_OPTIONS, ...CONSTRAINTS.keys()].join(', ')}.`);
  }
  const leaf = innermost(shape).schema;
  if (options.enum !== undefined) applyEnum(leaf, enumValues(Object(options.enum)), complain);
  for (const [low, high] of BOUNDS) {
    if ([schema, leaf].some((part) => Number(part[low]) > Number(part[high]))) {
      complain(`${low} is above ${high}, so no value fits. Correct one of them.`);
    }
  }
  if (options.nullable) allowNull(schema);
  if (options.description) schema.description = [options.description, schema.description].filter(Boolean).join(' ');
}

function applyConstraint(shape: Shape, name: string, given: unknown, complain: Complain): void {
  const isRegExp = name === 'pattern' && types.isRegExp(given);
  if (isRegExp && /[imsvy]/.test(given.flags)) {
    return complain(
      `a JSON Schema pattern cannot have the flags "${given.flags}". Write it without them, as in [a-zA-Z].`,
    );
  }
  const value = isRegExp ? given.source : given;
  const [wanted, isWellFormed] = CONSTRAINTS.get(name)!.takes;
  if (!isWellFormed(value)) return complain(`${name} must be ${wanted}. Correct it.`);
  // On a list, minLength would more likely be a slip for minItems than a rule for the items.
  if (shape.item && name.endsWith('Length')) {
    return complain(`${name} does not apply to a list. Use ${name.replace('Length', 'Items')}.`);
  }
  const { schema } = suits(name, shape.schema) ? shape : innermost(shape);
  if (!suits(name, schema)) {
    return complain(`${name} applies only to ${CONSTRAINTS.get(name)!.type}s. Remove it, or change the type.`);
  }
  if (name === 'format') {
    if (dateSchemas.has(schema) && value !== 'date' && value !== 'date-time') {
      return complain(`a Date cannot have the format "${value}". Use date or date-time.`);
    }
    if (!formatTest(value as string)) {
      return complain(
        `the format "${value}" is unknown. Use one such as date, date-time, email, uri or uuid, or a pattern.`,
      );
    }
    if (schema.anyOf) schema.type = 'string';
    delete schema.anyOf;
  }
  tighten(schema, name, value);
}

function applyEnum(schema: JsonSchema, values: unknown[], complain: Complain): void {
  const present = values.filter((value) => value !== null);
  if (present.length === 0) return complain('enum has no values. Give it a list or a TypeScript enum.');
  const isOfType = (value: unknown): boolean =>
    typeof value !== 'object' && [schema.type].flat().some((type) => hasType(value, type as string));
  if (!present.every(isOfType)) return complain('enum has a value of another type. Correct the value or the type.');
  tighten(schema, 'enum', present);
  if (values.includes(null)) allowNull(schema);
}
