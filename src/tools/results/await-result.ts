import { isPromise } from '../../async/promises';

interface Observable {
  subscribe(observer: { next(value: unknown): void; error(error: unknown): void; complete(): void }): {
    unsubscribe(): void;
  };
}

export function isObservable(value: unknown): value is Observable {
  const mark = (Symbol as { observable?: symbol }).observable ?? '@@observable';
  return typeof value === 'object' && value !== null && (mark in value || '@@observable' in value);
}

/**
 * What a method's return value stands for: a promise's value, or an Observable's last, as in NestJS.
 * Any other value is given back as it is, with no promise.
 * @param call Its signal unsubscribes, so that an Observable's work stops when the call is given up.
 */
export function awaitResult(value: unknown, call?: { readonly signal: AbortSignal }): unknown {
  if (isPromise(value)) {
    return Promise.resolve(value).then((given) => (isObservable(given) ? lastValueOf(given, call?.signal) : given));
  }
  return isObservable(value) ? lastValueOf(value, call?.signal) : value;
}

function lastValueOf(observable: Observable, signal: AbortSignal | undefined): Promise<unknown> {
  let stop: () => void;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    let last: unknown;
    const subscription = observable.subscribe({
      next: (value) => (last = value),
      error: reject,
      complete: () => resolve(last),
    });
    stop = () => {
      subscription.unsubscribe();
      reject(signal!.reason);
    };
    signal?.addEventListener('abort', stop);
  }).finally(() => stop && signal?.removeEventListener('abort', stop));
}
