import { serializationOf } from '../../decorators/exposure';
import { isPlainObject } from '../../json/plain-json';
import type { ResultOrigin } from './result-writer';

const writing = (): typeof import('./result-writer') => require('./result-writer');

/** Most results are small and plain, and are then not copied. A circle ends at this size too. */
const MAX_PLAIN_SIZE = 500;

/**
 * A method's result as plain JSON data for the model, or a promise of it if the result holds promises.
 * A part that cannot be written becomes a note. It throws, or rejects, only if the whole cannot.
 */
export function writeResult(value: unknown, origin: ResultOrigin = {}): unknown {
  const { instance, method, defaults } = origin;
  if (typeof value === 'string' || value === undefined) return value;
  const own = instance && method ? serializationOf(instance, method) : {};
  const options = defaults ? { ...defaults, keepsPlainObjects: !own.strategy, ...own } : own;
  if (Object.keys(options).length === 0 && isSmallJson(value)) return value;
  const writer = new (writing().ResultWriter)(options, origin);
  writer.start(value);
  return writer.isWaiting ? writer.settle() : writer.finish();
}

function isSmallJson(value: unknown): boolean {
  try {
    return plainSize(value, 0) < MAX_PLAIN_SIZE;
  } catch {
    // The writer puts a note in the place of the getter that threw.
    return false;
  }
}

/** `size`, plus the number of values in one that is JSON as it stands. For any other, the limit or more. */
function plainSize(value: unknown, size: number): number {
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value))
    return size + 1;
  if (size >= MAX_PLAIN_SIZE || !(Array.isArray(value) || isPlainObject(value))) return MAX_PLAIN_SIZE;
  if ('toJSON' in value || 'then' in value) return MAX_PLAIN_SIZE;
  size++;
  if (Array.isArray(value)) for (const item of value) size = plainSize(item, size);
  else for (const key in value) size = plainSize(value[key], size);
  return size;
}
