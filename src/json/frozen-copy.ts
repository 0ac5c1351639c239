import { isPlainObject, setOwn } from './plain-json';

/**
 * A deeply frozen copy of plain data. What is frozen already is shared, and so are class instances and objects
 * with methods, which a copy would break.
 */
export function frozenCopy<Value>(value: Value, copies?: Map<object, unknown>): Value {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  if (copies?.has(value)) return copies.get(value) as Value;
  const seen = copies ?? new Map<object, unknown>();
  if (Array.isArray(value)) {
    const list: unknown[] = value.slice();
    seen.set(value, list);
    for (let index = 0; index < list.length; index++) list[index] = frozenCopy(list[index], seen);
    return Object.freeze(list) as Value;
  }
  if (!isPlainObject(value)) return value;
  const keys = Object.keys(value);
  if (copies) for (const key of keys) if (typeof value[key] === 'function') return value;
  const copy: Record<string, unknown> = {};
  seen.set(value, copy);
  for (const key of keys) setOwn(copy, key, frozenCopy(value[key], seen));
  return Object.freeze(copy) as Value;
}

/** A context that tools can read but not change. The caller's own object is left as it is. */
export function readOnlyContext(context: object): Readonly<Record<string, unknown>> {
  if (isPlainObject(context)) return frozenCopy({ ...context });
  if (Object.isFrozen(context)) return context as Record<string, unknown>;
  const copies = new Map<object, unknown>();
  const refuse = (): never => {
    throw new TypeError('The context is read-only. To keep a value, return a Command that updates the state.');
  };
  // An instance may have private fields, so it is wrapped rather than copied.
  return new Proxy(context as Record<string, unknown>, {
    get(target, key): unknown {
      const value: unknown = Reflect.get(target, key);
      const isMethod = typeof value === 'function' && key !== 'constructor' && !Object.hasOwn(target, key);
      return isMethod ? value.bind(target) : frozenCopy(value, copies);
    },
    set: refuse,
    defineProperty: refuse,
    deleteProperty: refuse,
  });
}
