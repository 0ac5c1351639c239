import { inspect, types } from 'node:util';
import type { ChatModel } from '../index';
import { formatPath } from '../schema/problems';
import type { Path } from '../schema/problems';
import { toJsonValue } from '../tools/results/to-json-value';
import type { Change, Failure } from './protocol';

const MAX_CHANGES = 100;

export function shown(value: unknown): string {
  return JSON.stringify(plain(value)) ?? String(value);
}

/** JSON data, or Node's own rendering of a value that JSON cannot carry. */
function plain(value: unknown): unknown {
  try {
    return toJsonValue(value);
  } catch {
    return inspect(value);
  }
}

export function failureOf(error: unknown): Failure {
  const detail = inspect(error, { depth: 4 });
  return types.isNativeError(error) ? { message: `${error.name}: ${error.message}`, detail } : { message: detail };
}

export function modelName({ info }: ChatModel): string {
  return info ? [...new Set([info.provider, info.model])].join(':') : 'custom model';
}

/** The first places at which two values differ. */
export function changesBetween(before: unknown, after: unknown): Change[] {
  const changes: Change[] = [];
  function compare(old: unknown, next: unknown, path: Path): void {
    if (changes.length === MAX_CHANGES || Object.is(old, next)) return;
    if (hasMembers(old) && hasMembers(next) && Array.isArray(old) === Array.isArray(next)) {
      for (const key of new Set([...Object.keys(old), ...Object.keys(next)])) {
        const inner = { parent: path, key: Array.isArray(old) ? Number(key) : key };
        compare(ownValue(old, key), ownValue(next, key), inner);
      }
    } else changes.push({ path: formatPath(path), before: JSON.stringify(old), after: JSON.stringify(next) });
  }
  compare(plain(before), plain(after), undefined);
  return changes;
}

function hasMembers(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function ownValue(object: object, key: string): unknown {
  return Object.getOwnPropertyDescriptor(object, key)?.value;
}
