import { isPromise } from '../async/promises';
import { UsageError } from '../errors';

/** Passes on what a function gave that must be synchronous. A promise is an error, and its rejection ends no process. */
export function refuseAsync<Value>(value: Value, what: string): Value {
  if (!isPromise(value)) return value;
  value.then(undefined, () => {});
  throw new UsageError(`${what} gave a promise, but cannot be async.`);
}
