import { isDeepStrictEqual, types } from 'node:util';
import { frozenCopy } from '../../json/frozen-copy';
import { mapValues } from '../../json/json-value';
import { isPlainObject, jsonProblem, setOwn } from '../../json/plain-json';

type Fields = Record<string, unknown>;

/** One piece of the difference between two states. `path` leads through objects, from a key of the state. */
export type Change = { path: string[] } & (
  | { set: unknown }
  /** A value that holds dates, sets, maps or bigints, in the form that `pack` gives. */
  | { packed: unknown }
  | { remove: true }
  | { append: string }
  /** In a list: `cut` items from `at` make way for these. */
  | { at: number; cut: number; items: unknown[] }
);

/** What turns `old` into `next`, in pieces no larger than the change. It throws for a value that cannot be stored. */
export function changesOf(path: string[], old: unknown, next: unknown): Change[] {
  if (next === undefined) return old === undefined ? [] : [{ path, remove: true }];
  if (!jsonProblem(next, '')) return difference(path, old, next);
  const packed = pack(next, 0);
  const problem = jsonProblem(packed, `state.${path.join('.')}`);
  if (problem) throw new Error(`stored state must be data, but ${problem}`);
  return [{ path, packed }];
}

function difference(path: string[], old: unknown, next: unknown): Change[] {
  if (old === next) return [];
  if (next === undefined) return [{ path, remove: true }];
  if (typeof old === 'string' && typeof next === 'string' && next.startsWith(old)) {
    return [{ path, append: next.slice(old.length) }];
  }
  if (Array.isArray(old) && Array.isArray(next)) return listDifference(path, old, next);
  if (!isPlainObject(old) || !isPlainObject(next)) return [{ path, set: next }];
  const [oldKeys, keys] = [Object.keys(old), Object.keys(next)];
  const kept = oldKeys.filter((key) => Object.hasOwn(next, key));
  const inOrder = Object.fromEntries([...kept, ...keys].map((key) => [key, 0]));
  if (!isDeepStrictEqual(Object.keys(inOrder), keys)) return [{ path, set: next }];
  return [...new Set([...oldKeys, ...keys])].flatMap((key) => {
    const [before, after] = [own(old, key), own(next, key)];
    return before === after ? [] : difference([...path, key], before, after);
  });
}

function listDifference(path: string[], whole: unknown[], next: unknown[]): Change[] {
  // A list of the latest so many items loses its start as it gains its end.
  const dropped = Math.max(0, whole.indexOf(next[0]));
  const old = whole.slice(dropped);
  const most = Math.min(old.length, next.length);
  let [start, end] = [0, 0];
  while (start < most && isDeepStrictEqual(old[start], next[start])) start++;
  while (start + end < most && isDeepStrictEqual(old.at(-1 - end), next.at(-1 - end))) end++;
  return [
    { path, at: 0, cut: dropped, items: [] },
    { path, at: start, cut: old.length - start - end, items: next.slice(start, next.length - end) },
  ].filter(({ cut, items }) => cut > 0 || items.length > 0);
}

/**
 * Applies changes. What is frozen on the way is copied, and the copy is then changed in place, so that a long series
 * of changes costs no more than their size until somebody freezes the state again.
 */
export function applyChanges(state: Fields, changes: readonly Change[]): Fields {
  const root = thawed(state);
  for (const change of changes) {
    let holder = root;
    for (const step of change.path.slice(0, -1)) {
      const child = thawed(own(holder, step) as Fields);
      setOwn(holder, step, child);
      holder = child;
    }
    const key = change.path.at(-1)!;
    if ('remove' in change) delete holder[key];
    else setOwn(holder, key, changed(own(holder, key), change));
  }
  return root;
}

function changed(old: unknown, change: Exclude<Change, { remove: true }>): unknown {
  if ('append' in change) return old + change.append;
  if (!('items' in change)) return frozenCopy('packed' in change ? unpack(change.packed) : change.set, new Map());
  const list = thawed(old as unknown[]);
  const tail = list.splice(change.at).slice(change.cut);
  for (const item of [...frozenCopy(change.items), ...tail]) list.push(item);
  return list;
}

function thawed<Value extends object>(value: Value): Value {
  if (!Object.isFrozen(value)) return value;
  return (Array.isArray(value) ? [...value] : { ...value }) as Value;
}

function own(holder: Fields, key: string): unknown {
  return Object.hasOwn(holder, key) ? holder[key] : undefined;
}

/** Every list becomes `[kind, ...items]`, which leaves room for the kinds that JSON lacks. */
function pack(value: unknown, depth: number): unknown {
  const inner = (item: unknown): unknown => pack(item, depth + 1);
  if (depth > 100) return value;
  if (value === undefined) return ['undefined'];
  if (typeof value === 'bigint') return ['bigint', String(value)];
  if (typeof value === 'number' && !Number.isFinite(value)) return ['number', String(value)];
  if (types.isDate(value)) return ['date', inner(value.getTime())];
  if (types.isSet(value) || types.isMap(value)) return [types.isSet(value) ? 'set' : 'map', ...[...value].map(inner)];
  if (Array.isArray(value)) return ['list', ...value.map(inner)];
  return isPlainObject(value) ? mapValues(value, inner) : value;
}

function unpack(value: unknown): unknown {
  if (!Array.isArray(value)) return isPlainObject(value) ? mapValues(value, unpack) : value;
  const items = value.slice(1).map(unpack) as never[];
  const makers: Record<string, () => unknown> = {
    undefined: () => undefined,
    bigint: () => BigInt(items[0]),
    number: () => Number(items[0]),
    date: () => new Date(items[0]),
    set: () => new Set(items),
    map: () => new Map(items),
    list: () => items,
  };
  return makers[value[0]]();
}
