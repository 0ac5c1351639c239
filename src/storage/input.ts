import { StorageError } from '../errors';
import { jsonProblem } from '../json/plain-json';
import { checkOptions, wholeNumber } from '../options/check-options';
import type { PageOptions } from '../runtime/store';

export type Page = Required<PageOptions>;

/** @param where The method that was given the options. */
export function pageOf(where: string, { limit = 100, offset = 0 }: PageOptions): Page {
  const page = { limit, offset };
  checkOptions(where, page, { limit: wholeNumber(0), offset: wholeNumber(0) });
  return page;
}

export function slicePage<Entry>(entries: Entry[], { limit, offset }: Page): Entry[] {
  return entries.slice(offset, offset + limit);
}

export function storageClosed(): StorageError {
  return new StorageError('The storage is closed.');
}

/** The JSON of a value that will come back from it unchanged. */
export function toJson(value: unknown, name: string, maxDepth?: number): string {
  const problem = jsonProblem(value, name, maxDepth);
  if (problem) throw new StorageError(`Only JSON can be stored, but ${problem}.`);
  return JSON.stringify(value);
}
