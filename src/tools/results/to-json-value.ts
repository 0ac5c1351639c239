import type { Serialization } from '../../decorators/exposure';

/** Kept, since a stream writes each of its events. */
let writing: typeof import('./json-writer') | undefined;

/**
 * Plain JSON data for an event or an artifact, without what the value's classes hide. It throws if any part of the
 * value cannot be written now.
 * @param received The call's arguments. Their `@Transform`s have run on the way in, and must not run again.
 */
export function toJsonValue(value: unknown, received?: object, options?: Serialization): unknown {
  writing ??= require('./json-writer') as typeof import('./json-writer');
  const writer = new writing.JsonWriter(options, received);
  writer.start(value);
  return writer.finish();
}
