import { types } from 'node:util';
import { isPlainObject, setOwn } from './plain-json';

export type JsonObject = Record<string, unknown>;

/** Within JSON, whatever is an object and not a list. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function mapValues(object: JsonObject, map: (value: unknown, key: string) => unknown): JsonObject {
  const result: JsonObject = {};
  for (const key of Object.keys(object)) setOwn(result, key, map(object[key], key));
  return result;
}

/** Copies lists, plain objects and dates at any depth. Other instances are kept as they are. */
export function copy<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copy) as Value;
  if (isPlainObject(value)) return mapValues(value, copy) as Value;
  return types.isDate(value) ? (new Date(value.getTime()) as Value) : value;
}

/**
 * Maps the members of a list or an object, and gives the very same one back if none changed.
 * A property that is, or becomes, `undefined` is left out.
 */
export function rewrite(value: object, map: (member: unknown, key: string | number) => unknown): object {
  if (Array.isArray(value)) {
    let result = value;
    for (let index = 0; index < value.length; index++) {
      const item = map(value[index], index);
      if (Object.is(item, value[index])) continue;
      if (result === value) result = [...value];
      result[index] = item;
    }
    return result;
  }
  const object = value as JsonObject;
  let result = object;
  for (const key of Object.keys(object)) {
    const member = map(object[key], key);
    if (member !== undefined && Object.is(member, object[key])) continue;
    if (result === object) result = { ...object };
    if (member === undefined) delete result[key];
    else setOwn(result, key, member);
  }
  return result;
}

/** A text that two JSON values share exactly when they are equal, whatever the order of their keys. */
export function fingerprint(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  if (!isObject(value)) return typeof value === 'string' ? JSON.stringify(value) : String(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${fingerprint(value[key])}`).join()}}`;
}
