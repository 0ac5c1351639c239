import { useEffect, useRef, useState } from 'react';
import type { Failure } from '../../protocol';

const RETRY_MS = 1000;

/**
 * Loads again when a dependency changes, and keeps the last value until there is a new one.
 * @param pause How many milliseconds to wait before it loads again anyway.
 */
export function useLoad<Value>(
  load: (last: Value | undefined) => Promise<Value>,
  dependencies: unknown[],
  pause?: (value: Value) => number,
): { value?: Value; error?: Failure } {
  const [state, setState] = useState<{ value?: Value; error?: Failure }>({});
  const last = useRef<Value>(undefined);
  useEffect(() => {
    let isCurrent = true;
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function attempt(): Promise<void> {
      const loaded = await load(last.current).then(
        (value) => ({ value, error: undefined }),
        (error: Failure & { status?: number }) => ({ value: last.current, error }),
      );
      if (!isCurrent) return;
      const { value, error } = loaded;
      last.current = value;
      // That the inspector or its module is away is said once, at the top of the page.
      setState({ value, error: error?.status === 503 ? undefined : error });
      if (pause) timer = setTimeout(attempt, error ? RETRY_MS : pause(value!));
    }
    void attempt();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, dependencies);
  return state;
}

interface Action {
  /** Does nothing while an earlier one is under way. */
  perform(work: () => Promise<unknown>): void;
  error?: Failure;
}

export function useAction(): Action {
  const isBusy = useRef(false);
  const [error, setError] = useState<Failure>();
  function perform(work: () => Promise<unknown>): void {
    if (isBusy.current) return;
    isBusy.current = true;
    setError(undefined);
    void work()
      .catch(setError)
      .finally(() => (isBusy.current = false));
  }
  return { perform, error };
}
