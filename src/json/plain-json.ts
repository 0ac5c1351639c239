/** True for an object literal or parsed JSON, from any realm. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Sets a key that came from outside. Plain assignment would let `__proto__` replace the prototype. */
export function setOwn(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

export function definedOnly(fields: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

export const MAX_DEPTH = 256;

/**
 * Says what keeps a value from coming back unchanged from JSON, and where, or nothing if it will.
 * A property that is `undefined` counts as absent.
 */
export function jsonProblem(value: unknown, name: string, maxDepth = MAX_DEPTH): string | undefined {
  const path: string[] = [name];
  const visit = (item: unknown): string | undefined => {
    if (item === null || typeof item === 'string' || typeof item === 'boolean') return undefined;
    if (typeof item === 'number') return Number.isFinite(item) ? undefined : String(item);
    if (typeof item !== 'object') return item === undefined ? 'undefined' : `a ${typeof item}`;
    const isList = Array.isArray(item);
    if (!isList && !isPlainObject(item)) return `an instance of ${item.constructor?.name}`;
    if (path.length > maxDepth) {
      path.length = 1;
      return `circular, or nested over ${MAX_DEPTH} levels deep`;
    }
    for (const [key, child] of isList ? item.entries() : Object.entries(item)) {
      if (child === undefined && !isList) continue;
      path.push(isList ? `[${key}]` : `.${key}`);
      const found = visit(child);
      if (found) return found;
      path.pop();
    }
    return undefined;
  };
  const found = visit(value);
  return found && `${path.join('')} is ${found}`;
}
