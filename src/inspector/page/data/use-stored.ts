import { useSyncExternalStore } from 'react';

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function read(key: string): unknown {
  if (!values.has(key)) values.set(key, JSON.parse(sessionStorage.getItem(key) ?? 'null'));
  return values.get(key);
}

export function store<Value>(key: string, change: (old: Value | null) => Value): void {
  values.set(key, change(read(key) as Value | null));
  listeners.forEach((listener) => listener());
  try {
    sessionStorage.setItem(key, JSON.stringify(values.get(key)));
  } catch {
    // A value that is too large for the browser's storage lasts until the page is loaded again.
    sessionStorage.removeItem(key);
  }
}

/** State that outlives its component and a reload, but not the tab or the token. */
export function useStored<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const value = useSyncExternalStore(subscribe, () => read(key)) as Value | null;
  return [value ?? initial, (next) => store(key, () => next)];
}
