import { isPlainObject, setOwn } from './plain-json';

/**
 * A deeply frozen copy of plain data. What is frozen throughout is shared, and so are class instances and objects
 * with methods, which a copy would break.
 */
export function frozenCopy<Value>(value: Value, copies?: Map<object, unknown>): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (copies?.has(value)) return copies.get(value) as Value;
  if (!copies && isFlat(value)) return Object.isFrozen(value) ? value : frozenJson(value);
  const seen = copies ?? new Map<object, unknown>();
  let isSame = Object.isFrozen(value);
  const copyOf = (child: unknown): unknown => {
    const copy = frozenCopy(child, seen);
    isSame &&= Object.is(copy, child);
    return copy;
  };
  const settled = (copy: object): Value => {
    if (isSame) seen.set(value, value);
    return isSame ? value : (Object.freeze(copy) as Value);
  };
  if (Array.isArray(value)) {
    const list: unknown[] = value.slice();
    seen.set(value, list);
    for (let index = 0; index < list.length; index++) list[index] = copyOf(list[index]);
    return settled(list);
  }
  if (!isPlainObject(value)) return value;
  const keys = Object.keys(value);
  if (copies) for (const key of keys) if (typeof value[key] === 'function') return value;
  const copy: Record<string, unknown> = {};
  seen.set(value, copy);
  for (const key of keys) setOwn(copy, key, copyOf(value[key]));
  return settled(copy);
}

function isFlat(value: object): boolean {
  if (!isPlainObject(value)) return false;
  for (const key in value) if (typeof value[key] === 'object') return false;
  return true;
}

/** A deeply frozen copy of a value that is known to be a tree. */
export function frozenJson<Value>(value: Value): Value {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return Object.freeze(value.map(frozenJson)) as Value;
  if (!isPlainObject(value)) return value;
  // On Node 20, an object that is spread and then frozen gets a hidden class of its own, which slows every reader.
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(value)) setOwn(copy, key, frozenJson(value[key]));
  return Object.freeze(copy) as Value;
}

/** A context that tools can read but not change. The caller's own object is left as it is. */
export function readOnlyContext(context: object): Readonly<Record<string, unknown>> {
  if (isPlainObject(context)) return frozenCopy({ ...context });
  const copies = new Map<object, unknown>();
  const refuse = (): never => {
    throw new TypeError('The context is read-only. To keep a value, return a Command that updates the state.');
  };
  // An instance may have private fields, so it is wrapped rather than copied. A proxy of the instance itself
  // would have to give a frozen one's own values.
  return new Proxy(Object.assign(Object.create(Object.getPrototypeOf(context)), context), {
    get(_, key): unknown {
      const value: unknown = Reflect.get(context, key);
      const isMethod = typeof value === 'function' && key !== 'constructor' && !Object.hasOwn(context, key);
      return isMethod ? value.bind(context) : frozenCopy(value, copies);
    },
    set: refuse,
    defineProperty: refuse,
    deleteProperty: refuse,
  });
}
