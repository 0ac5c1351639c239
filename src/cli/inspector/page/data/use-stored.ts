import { useState } from 'react';

/** State that outlives its component and a reload, but not the tab or the token. */
export function useStored<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState<Value>(() => JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? initial);
  function store(next: Value): void {
    setValue(next);
    sessionStorage.setItem(key, JSON.stringify(next));
  }
  return [value, store];
}
