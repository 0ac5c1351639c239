import { StorageError } from '../errors';
import { jsonProblem } from '../json/plain-json';
import { checkOptions } from '../options/check-options';
import type { Rule } from '../options/check-options';
import type { PageOptions } from '../runtime/store';

export type Page = Required<PageOptions>;

const WHOLE_NUMBER: Rule = [(value) => Number.isSafeInteger(value) && Number(value) >= 0, 'a whole number, 0 or more'];

/** @param where The method that was given the options. */
export function pageOf(where: string, { limit = 100, offset = 0 }: PageOptions): Page {
  const page = { limit, offset };
  checkOptions(where, page, { limit: WHOLE_NUMBER, offset: WHOLE_NUMBER });
  return page;
}

export function slicePage<Entry>(entries: Entry[], { limit, offset }: Page): Entry[] {
  return entries.slice(offset, offset + limit);
}

export function storageClosed(): StorageError {
  return new StorageError('The storage is closed.');
}

/** The JSON of a value that will come back from it unchanged. */
export function toJson(value: unknown, name: string): string {
  const problem = jsonProblem(value, name);
  if (problem) throw new StorageError(`Only JSON can be stored, but ${problem}.`);
  return JSON.stringify(value);
}
