import { types } from 'node:util';
import { rewrite } from '../json/json-value';
import type { JsonObject } from '../json/json-value';
import { isPlainObject } from '../json/plain-json';
import { MAX_ARGUMENT_DEPTH } from '../json/read-json';

/** Gives the JSON keys and values of a class instance, if it knows the class. */
export type Flatten = (instance: object) => JsonObject | undefined;

/** What `asJson` gives for a value that is circular or nested too deep. */
export const TOO_DEEP = Symbol('too deep');

/**
 * Turns the arguments that a developer passed (dates, instances, sets, maps) into JSON, and copies nothing that is
 * JSON already. Unlike a result, they keep what `@Exclude` hides from output, and what is wrong stays, to be refused.
 */
export function asJson(root: unknown, flatten?: Flatten): unknown {
  let depth = 0;
  let tooDeep = false;
  const visit = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null || tooDeep) return value;
    if (++depth > MAX_ARGUMENT_DEPTH) tooDeep = true;
    const plain = Array.isArray(value) || isPlainObject(value) ? value : (flatten?.(value) ?? unwrap(value));
    const result = typeof plain === 'object' && plain !== null ? rewrite(plain, visit) : plain;
    depth--;
    return result;
  };
  const json = visit(root);
  return tooDeep ? TOO_DEEP : json;
}

function unwrap(instance: object): unknown {
  // An invalid date's own JSON is null, which would pass for "left out".
  if (types.isDate(instance)) return instance.toJSON() ?? String(instance);
  if (types.isSet(instance)) return [...instance];
  if (types.isMap(instance)) return Object.fromEntries(instance);
  return 'toJSON' in instance && typeof instance.toJSON === 'function' ? instance.toJSON() : { ...instance };
}
