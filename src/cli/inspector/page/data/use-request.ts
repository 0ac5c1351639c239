import { useEffect, useState } from 'react';
import type { Failure } from '../../protocol';

/** Loads again when a dependency changes, and keeps the last value until then. */
export function useLoad<Value>(
  load: () => Promise<Value>,
  dependencies: unknown[],
): { value?: Value; error?: Failure } {
  const [state, setState] = useState<{ value?: Value; error?: Failure }>({});
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && setState({ value }),
      (error: Failure) => isCurrent && setState({ error }),
    );
    return () => void (isCurrent = false);
  }, dependencies);
  return state;
}

export interface Action {
  /** Does nothing while an earlier one is under way. */
  perform(work: () => Promise<unknown>): void;
  error?: Failure;
}

export function useAction(): Action {
  const [{ isBusy, error }, setState] = useState<{ isBusy?: boolean; error?: Failure }>({});
  function perform(work: () => Promise<unknown>): void {
    if (isBusy) return;
    setState({ isBusy: true });
    work().then(
      () => setState({}),
      (failure: Failure) => setState({ error: failure }),
    );
  }
  return { perform, error };
}
