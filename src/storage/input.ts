import { StorageError, UsageError } from '../errors';
import { jsonProblem } from '../json/plain-json';
import type { PageOptions } from '../runtime/store';
import { LONGEST_TIMER_MS } from '../async/timer-limit';

export type Page = Required<PageOptions>;

export function pageOf({ limit = 100, offset = 0 }: PageOptions): Page {
  for (const [name, value] of Object.entries({ limit, offset })) {
    if (!Number.isSafeInteger(value) || value < 0) throw new UsageError(`${name} must be a whole number, 0 or more.`);
  }
  return { limit, offset };
}

export function slicePage<Entry>(entries: Entry[], { limit, offset }: Page): Entry[] {
  return entries.slice(offset, offset + limit);
}

export function checkDuration(value: number, name: string, most = LONGEST_TIMER_MS): number {
  if (typeof value === 'number' && value > 0 && value <= most) return value;
  throw new UsageError(`${name} must be a number of milliseconds, above 0 and at most ${most}.`);
}

/** The JSON of a value that will come back from it unchanged. */
export function toJson(value: unknown, name: string): string {
  const problem = jsonProblem(value, name);
  if (problem) throw new StorageError(`Only JSON can be stored, but ${problem}.`);
  return JSON.stringify(value);
}
