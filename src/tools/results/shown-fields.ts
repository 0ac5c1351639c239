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

/** The fields that an object shows: each one's name, and a function that reads its value and declared class. */
export function shownFields(subject: Subject): [name: string, read: () => [unknown, Class?]][] {
  const { owner, source, declared, options, hasComeIn } = subject;
  const own = isPlainObject(owner) ? undefined : exposureOf(owner.constructor as Class);
  const other = exposureOf(declared);
  // An entity that stands in the place of a response class is held to the rules of both.
  const exposures = [own, other && !(owner instanceof other.type) ? other : undefined].filter((some) => !!some);
  if (exposures.length === 0) {
    const keys = options.strategy === 'excludeAll' ? [] : Object.keys(source);
    const isShown = (key: string): boolean => !options.excludePrefixes?.some((prefix) => key.startsWith(prefix));
    return keys.filter(isShown).map((key) => [key, () => [source[key]]]);
  }

  const isFinal = source !== owner;
  const last = exposures.at(-1)!;
  // "Only what is exposed" is asked of the response class alone.
  const ownOptions = { ...options, strategy: undefined, excludeExtraneousValues: undefined };
  const isHidden = (key: string): boolean =>
    exposures.some((exposure) => {
      // A key that `toJSON` made up is unknown to the owner's class.
      if (isFinal && exposure === own && !(key in owner)) return false;
      return exposure.hides(key, exposure === last ? options : ownOptions);
    });
  const read = (key: string): [unknown, Class?] => {
    let value = key in source ? source[key] : Reflect.get(last.type.prototype, key, source);
    for (const exposure of exposures) {
      if (isFinal && exposure === own) continue;
      for (const transform of exposure.transformsOf(key, options, hasComeIn)) value = transform(value, source);
    }
    return [value, last.typeOf(source, key) ?? own?.typeOf(source, key)];
  };
  const naming = exposures.filter((exposure) => !isFinal || exposure !== own);
  const keys = new Set([...Object.keys(source), ...naming.flatMap(({ exposed }) => [...exposed.keys()])]);
  const nameOf = (key: string): string => naming.findLast(({ exposed }) => exposed.has(key))?.nameOf(key) ?? key;
  return [...keys].filter((key) => !isHidden(key)).map((key) => [nameOf(key), () => read(key)]);
}
