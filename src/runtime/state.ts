import { setOwn } from '../json/plain-json';
import { frozenCopy } from '../json/frozen-copy';
import { refuseAsync } from '../options/refuse-async';

interface StateField<Value = unknown> {
  /** The value before anything is written. */
  default?: () => Value;
  /** Combines the value with a write. It must not change `old`, and cannot be async. */
  reducer?(old: Value, update: Value): Value;
}

/** Declares defaults and reducers. A key that is not declared is simply stored. */
export type StateFields<State = Record<string, unknown>> = { [Key in keyof State]?: StateField<State[Key]> };

export type StateValues = Readonly<Record<string, unknown>>;

/** A write of one call to one key that was not applied. */
export interface RejectedWrite {
  /** The call's place in its round. */
  index: number;
  key: string;
  reason: 'conflict' | 'reducer';
}

interface AppliedUpdates {
  state: StateValues;
  /** The keys that took a write. */
  written: string[];
  rejected: RejectedWrite[];
  /** What the first failing reducer threw. */
  cause?: unknown;
}

/** The reducer that lets the last call of a round win, in call order. */
export function lastWriteWins<Value>(_old: Value, update: Value): Value {
  return update;
}

export function initialState(fields: StateFields): StateValues {
  const defaults = Object.entries(fields).flatMap(([key, field]) =>
    field?.default ? [[key, refuseAsync(field.default(), 'A default')]] : [],
  );
  return withValues({}, Object.fromEntries(defaults));
}

/** Replaces values without going through reducers, as the caller's `state` does. */
export function withValues(state: StateValues, values: object): StateValues {
  const next = { ...state };
  for (const [key, value] of writesOf(values)) setOwn(next, key, frozenCopy(value, new Map()));
  return Object.freeze(next);
}

/** The entries of an update that write state: `messages` has its own channel, and `undefined` means "leave alone". */
export function writesOf(update: object): [string, unknown][] {
  return Object.entries(update).filter(([key, value]) => key !== 'messages' && value !== undefined);
}

/** Applies the updates of one round, in call order. It never throws: what cannot be applied is listed instead. */
export function applyUpdates(
  fields: StateFields,
  state: StateValues,
  updates: readonly (StateValues | undefined)[],
): AppliedUpdates {
  const writes = new Map<string, { index: number; value: unknown }[]>();
  updates.forEach((update = {}, index) => {
    for (const [key, value] of writesOf(update)) {
      if (!writes.get(key)?.push({ index, value })) writes.set(key, [{ index, value }]);
    }
  });

  const next = { ...state };
  const applied: AppliedUpdates = { state: next, written: [], rejected: [] };
  for (const [key, list] of writes) {
    const reducer = Object.hasOwn(fields, key) ? fields[key]?.reducer : undefined;
    if (!reducer && list.length > 1) {
      applied.rejected.push(...list.map(({ index }) => ({ index, key, reason: 'conflict' as const })));
      continue;
    }
    try {
      // A key takes all of a round's writes or none, so that its value is never half of what the model asked for.
      const reduce = (soFar: unknown, value: unknown): unknown =>
        reducer ? refuseAsync(reducer(soFar, value), 'A reducer') : value;
      const old = Object.hasOwn(state, key) ? state[key] : undefined;
      const first = old === undefined ? list[0].value : reduce(old, list[0].value);
      const value = list.slice(1).reduce((soFar, write) => reduce(soFar, write.value), first);
      setOwn(next, key, value);
      applied.written.push(key);
    } catch (error) {
      applied.cause ??= error;
      applied.rejected.push(...list.map(({ index }) => ({ index, key, reason: 'reducer' as const })));
    }
  }
  return applied;
}

/** What the history says under the result of a call whose write was rejected. */
export function rejectionNote({ key, reason }: { key: string; reason?: RejectedWrite['reason'] }): string {
  const why = reason === 'conflict' ? 'another call in the same round wrote to it too' : 'it could not be stored';
  return `The update of "${key}" was not applied: ${why}.`;
}

/** What the developer is told. */
export function describeRejections(rejected: readonly RejectedWrite[], cause: unknown): string {
  const detail = cause instanceof Object && 'message' in cause ? cause.message : cause;
  const sentences = rejected.map(({ key, reason }) => {
    if (reason === 'reducer') return `The reducer of "${key}" threw (${String(detail)}), so the key keeps its value.`;
    return (
      `Several calls of one round wrote to "${key}", which keeps its value. ` +
      `Give it a reducer: state: { ${key}: { reducer: lastWriteWins } }.`
    );
  });
  return [...new Set(sentences)].join(' ');
}
