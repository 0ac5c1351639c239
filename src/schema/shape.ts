import { Int } from '../decorators/value-options';
import type { Class } from '../decorators/value-options';
import type { JsonSchema } from '../messages/tool-definition';
import { copy } from '../json/json-value';
import type { JsonObject } from '../json/json-value';
import type { Findings, Path } from './problems';
import { toDate } from './structure/dates';
import { dateSchemas, notNullSchemas } from './structure/rule';

/** A TypeScript type, as JSON Schema and as the way from JSON to a fresh value of that type. */
export interface Shape {
  schema: JsonSchema;
  /** The shape of a collection's items. */
  item?: Shape;
  /**
   * Must not throw on JSON that does not fit: the validators of its valid parts are still to run.
   * @param holder The JSON of the object whose property this is.
   */
  revive(json: unknown, path: Path, findings: Findings, holder?: JsonObject): unknown;
}

/** An argument, or a property of a DTO. */
export interface Member extends Shape {
  key: string;
  required: boolean;
  /** The `default` option, as JSON. */
  fallback?: unknown;
}

const JSON_TYPES = new Map<unknown, string>([
  [String, 'string'],
  [Number, 'number'],
  [Int, 'integer'],
  [Boolean, 'boolean'],
  [Object, 'object'],
]);

/** A class of the user's own, and not `Object`, `Promise`, `Map` or another built-in. */
export function isUserClass(type: unknown): type is Class {
  return typeof type === 'function' && !!type.prototype && (globalThis as Record<string, unknown>)[type.name] !== type;
}

export const plainShape = (schema: JsonSchema): Shape => ({ schema, revive: copy });

/** For a value of unknown type. Like any other, it is `null` only where that is declared. */
export function anyShape(): Shape {
  const schema = {};
  notNullSchemas.add(schema);
  return plainShape(schema);
}

/** The first branch that a value fits makes it. */
export function unionShape(branches: Shape[], judge: { fits(schema: JsonSchema, json: unknown): boolean }): Shape {
  if (branches.length === 1) return branches[0];
  return {
    schema: { anyOf: branches.map(({ schema }) => schema) },
    revive: (json, ...rest) => branches.find(({ schema }) => judge.fits(schema, json))?.revive(json, ...rest),
  };
}

export function builtInShape(type: unknown): Shape | undefined {
  if (JSON_TYPES.has(type)) return plainShape({ type: JSON_TYPES.get(type) });
  if (type !== Date) return undefined;
  const schema = { type: 'string', format: 'date-time' };
  dateSchemas.add(schema);
  return { schema, revive: (json) => (typeof json === 'string' ? toDate(json) : json) };
}

/** The shape that a list of allowed values implies. */
export function enumShape(values: readonly unknown[]): Shape {
  const present = values.filter((value) => value !== null);
  const types = present.every(Number.isInteger) ? ['integer'] : [...new Set(present.map((value) => typeof value))];
  return plainShape({ type: types.length === 1 ? types[0] : types });
}

/** An `Array` or a `Set` is a JSON array, and a `Map` is a JSON object. */
export function collectionShape(item: Shape, kind: unknown = Array): Shape {
  const reviveAll = (entries: [string | number, unknown][], parent: Path, findings: Findings): [unknown, unknown][] =>
    entries.map(([key, json]) => [key, item.revive(json, { parent, key }, findings)]);
  if (kind === Map) {
    return {
      item,
      schema: { type: 'object', additionalProperties: item.schema },
      revive: (json, path, findings) => new Map(reviveAll(Object.entries(json ?? {}), path, findings)),
    };
  }
  return {
    item,
    schema: { type: 'array', items: item.schema, ...(kind === Set && { uniqueItems: true }) },
    revive(json, parent, findings, holder) {
      if (!Array.isArray(json)) return undefined;
      const items = json.map((member, key) => item.revive(member, { parent, key }, findings, holder));
      return kind === Set ? new Set(items) : items;
    },
  };
}

export function objectSchema(members: Pick<Member, 'key' | 'schema' | 'required'>[]): JsonSchema {
  const required = members.filter((member) => member.required).map(({ key }) => key);
  return {
    type: 'object',
    properties: Object.fromEntries(members.map(({ key, schema }) => [key, schema])),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

/** The member's value, or its default. A value that is known to be wrong is kept from the user's code. */
export function reviveMember(member: Member, object: JsonObject, parent: Path, findings: Findings): unknown {
  const path = { parent, key: member.key };
  const json = Object.hasOwn(object, member.key) ? object[member.key] : member.fallback;
  if (json === undefined || findings.has(path)) return undefined;
  return json === null ? null : member.revive(json, path, findings, object);
}

export function allowNull(schema: JsonSchema): void {
  notNullSchemas.delete(schema);
  if (schema.$ref) schema.anyOf = [{ $ref: schema.$ref }];
  delete schema.$ref;
  if (schema.anyOf) schema.anyOf = [...(schema.anyOf as unknown[]), { type: 'null' }];
  if (schema.type) schema.type = [...new Set([schema.type, 'null'].flat())];
  if (schema.enum) schema.enum = [...new Set([...(schema.enum as unknown[]), null])];
}
