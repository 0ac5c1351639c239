import { transformerStorage } from '../../decorators/field';
import type { Class } from '../../decorators/value-options';

type Fields = Record<string, unknown>;

/** What class-transformer's decorators say about showing instances of one class. */
export interface Exposure {
  /** The `@Expose`d properties, which include getters. */
  exposed: string[];
  hides(key: string): boolean;
  nameOf(key: string): string;
  typeOf(source: Fields, key: string): Class | undefined;
  transform(source: Fields, key: string, wasReceived: () => boolean): unknown;
}

/** `TransformationType.CLASS_TO_PLAIN` */
const TO_PLAIN = 1;

const exposures = new WeakMap<Class, Exposure>();

/** `instanceToPlain` cannot do this job: it ignores `toJSON`, and calls the properties that are functions. */
export function exposureOf(type: Class): Exposure | undefined {
  if (typeof type !== 'function' || !type.prototype) return undefined;
  if (!exposures.has(type)) exposures.set(type, readExposure(type));
  return exposures.get(type);
}

function readExposure(type: Class): Exposure {
  const storage = transformerStorage();
  const exposed = storage.getExposedProperties(type, TO_PLAIN);
  const excluded = new Set(storage.getExcludedProperties(type, TO_PLAIN));
  const optionsOf = (key: string): { name?: string; groups?: string[] } =>
    (exposed.includes(key) && storage.findExposeMetadata(type, key).options) || {};

  // A subclass, such as an ORM's proxy, must not show what its parent's `@Exclude()` hides.
  let strategy = 'none';
  for (let owner = type; owner.prototype && strategy === 'none'; owner = Object.getPrototypeOf(owner)) {
    strategy = storage.getStrategy(owner);
  }

  return {
    exposed,
    hides: (key) =>
      excluded.has(key) || (strategy === 'excludeAll' && !exposed.includes(key)) || !!optionsOf(key).groups?.length,
    nameOf: (key) => optionsOf(key).name ?? key,
    typeOf: (object, property) =>
      storage.findTypeMetadata(type, property)?.typeFunction?.({ newObject: {}, object, property }) as
        Class | undefined,
    transform: (obj, key, wasReceived) =>
      storage
        .findTransformMetadatas(type, key, TO_PLAIN)
        .filter(({ options }) => !options?.groups?.length && (options?.toPlainOnly || !wasReceived()))
        .reduce((value, { transformFn }) => transformFn({ value, key, obj, type: TO_PLAIN, options: {} }), obj[key]),
  };
}
