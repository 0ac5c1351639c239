/** Keeps what `compute` gives for as long as its argument lives. What is not frozen may change, so is computed anew. */
export function rememberFrozen<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (value !== undefined) return value;
    value = compute(key);
    if (isSettled(key)) known.set(key, value);
    return value;
  };
}

/** `Object.freeze` is shallow: a user's frozen list may hold definitions that still change. */
export function isSettled(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  if (!Object.isFrozen(value)) return false;
  // An artifact is the application's own object, and never goes on the wire.
  for (const key in value) if (key !== 'artifact' && !isSettled(value[key as keyof object])) return false;
  return true;
}
