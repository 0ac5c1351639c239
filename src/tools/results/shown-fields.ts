import { exposureOf } from '../../decorators/exposure';
import type { Serialization } from '../../decorators/exposure';
import type { Class } from '../../decorators/value-options';
import type { JsonObject } from '../../json/json-value';
import { isPlainObject } from '../../json/plain-json';

interface Subject {
  owner: object;
  /** The owner itself, or what its `toJSON` gave. That has the last word, except on what a class hides. */
  source: JsonObject;
  declared: Class | undefined;
  options: Serialization;
  /** Whether the owner is among the call's arguments. */
  hasComeIn(): boolean;
}

/** The members of a list or an object. Reading one may run the user's code, and so may throw. */
export interface Members<Key> {
  keys: Iterable<Key>;
  read(key: Key): unknown;
  /** The class that a `@Type` gives to the place, whose rules hold for a plain value too. */
  typeOf?(key: Key): Class | undefined;
  /** Its key in the output. Default: the same. */
  nameOf?(key: Key): string;
}

/** The fields that an object shows. */
export function shownFields({ owner, source, declared, options, hasComeIn }: Subject): Members<string> {
  const own = isPlainObject(owner) ? undefined : exposureOf(owner.constructor as Class);
  const other = declared?.prototype && !(owner instanceof declared) ? exposureOf(declared) : undefined;
  // An entity that stands in the place of a response class is held to the rules of both.
  const exposures = own && other ? [own, other] : own ? [own] : other ? [other] : [];
  const last = other ?? own;
  if (!last) {
    const { strategy, excludePrefixes, keepsPlainObjects } = options;
    const keys = strategy === 'excludeAll' && !keepsPlainObjects ? [] : Object.keys(source);
    const isShown = (key: string): boolean => !excludePrefixes!.some((prefix) => key.startsWith(prefix));
    return { keys: excludePrefixes ? keys.filter(isShown) : keys, read: (key) => source[key] };
  }

  const isFinal = source !== owner;
  // "Only what is exposed" is asked of the response class alone.
  const ownOptions = other ? { ...options, strategy: undefined, excludeExtraneousValues: undefined } : options;
  // A key that `toJSON` made up is unknown to the owner's class.
  const isShown = (key: string): boolean =>
    !(own?.hides(key, ownOptions) && (!isFinal || key in owner)) && !other?.hides(key, options);
  const shaping = isFinal ? exposures.filter((exposure) => exposure !== own) : exposures;
  const keys = Object.keys(source);
  for (const { exposed } of shaping) for (const key of exposed.keys()) if (!keys.includes(key)) keys.push(key);
  return {
    keys: keys.filter(isShown),
    read(key) {
      let value = key in source ? source[key] : Reflect.get(last.type.prototype, key, source);
      for (const exposure of shaping) {
        for (const transform of exposure.transformsOf(key, options, hasComeIn)) value = transform(value, source);
      }
      return value;
    },
    typeOf: (key) => other?.typeOf(source, key) ?? own?.typeOf(source, key),
    nameOf: (key) => shaping.findLast(({ exposed }) => exposed.has(key))?.nameOf(key) ?? key,
  };
}
