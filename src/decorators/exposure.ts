import type { ClassTransformOptions, ExposeOptions, TransformFnParams } from 'class-transformer';
import { decoratedNames, decoratorsOf } from './transformer-storage';
import type { Class } from './value-options';

type Fields = Record<string, unknown>;

/** The options of NestJS's `@SerializeOptions`. */
export interface Serialization extends ClassTransformOptions {
  /** The class whose decorators hold for the result, whatever its own class. */
  type?: Class;
  /** `strategy` holds for instances of classes alone. */
  keepsPlainObjects?: boolean;
}

/** `TransformationType.CLASS_TO_PLAIN` */
const TO_PLAIN = 1;
const SERIALIZE_OPTIONS = 'class_serializer:options';
const NONE: Serialization = {};

/** By method, for the class that it was last called on. Reflection takes as long as writing a small result does. */
const serializations = new WeakMap<object, { type: unknown; options: Serialization }>();

/** Those of the method, or else of its class, as in NestJS. */
export function serializationOf(toolkit: object, method: string | symbol): Serialization {
  const handler: object = Object(toolkit[method as keyof object]);
  const type = toolkit.constructor;
  const known = serializations.get(handler);
  if (known && known.type === type) return known.options;
  const read = (target: object | undefined): Serialization => target && Reflect.getMetadata(SERIALIZE_OPTIONS, target);
  const options = read(handler) ?? read(type) ?? NONE;
  serializations.set(handler, { type, options });
  return options;
}

/**
 * What class-transformer's decorators say about showing instances of one class. Its `instanceToPlain` cannot do the
 * job: it ignores `toJSON`, and calls the properties that are functions.
 */
class Exposure {
  /** The `@Expose`d properties, which include getters. */
  readonly exposed = new Map<string, ExposeOptions>();
  private readonly excluded: Set<string>;
  /** Most properties have no decorator, and the storage is slow to say so. */
  private readonly decorated = new Set<string>();
  private readonly storage: ReturnType<typeof decoratorsOf>;
  private readonly strategy: string = 'none';

  constructor(readonly type: Class) {
    const storage = (this.storage = decoratorsOf(type));
    for (const key of storage.getExposedProperties(type, TO_PLAIN)) {
      this.exposed.set(key, storage.findExposeMetadata(type, key).options ?? {});
    }
    this.excluded = new Set(storage.getExcludedProperties(type, TO_PLAIN));
    // A subclass, such as an ORM's proxy, must not show what its parent's `@Exclude()` hides.
    for (let owner = type; owner.prototype; owner = Object.getPrototypeOf(owner)) {
      if (this.strategy === 'none') this.strategy = storage.getStrategy(owner);
      for (const key of decoratedNames(storage, owner)) this.decorated.add(key);
    }
  }

  hides(key: string, options: Serialization): boolean {
    const exposure = this.exposed.get(key);
    if (this.excluded.has(key) || options.excludePrefixes?.some((prefix) => key.startsWith(prefix))) return true;
    if (exposure) return !applies(exposure, options);
    const strategy = this.strategy === 'none' ? options.strategy : this.strategy;
    return strategy === 'excludeAll' || options.excludeExtraneousValues === true;
  }

  nameOf(key: string): string {
    return this.exposed.get(key)?.name ?? key;
  }

  typeOf(object: Fields, property: string): Class | undefined {
    if (!this.decorated.has(property)) return undefined;
    const declared = this.storage.findTypeMetadata(this.type, property);
    return declared?.typeFunction?.({ newObject: {}, object, property }) as Class | undefined;
  }

  /** @param hasComeIn Whether the object is an argument, whose two-way transforms have run already. */
  transformsOf(key: string, options: Serialization, hasComeIn?: () => boolean): Transform[] {
    if (!this.decorated.has(key)) return [];
    return this.storage
      .findTransformMetadatas(this.type, key, TO_PLAIN)
      .filter(({ options: own = {} }) => applies(own, options) && (own.toPlainOnly || !hasComeIn?.()))
      .map(
        ({ transformFn }) =>
          (value, obj) =>
            transformFn({ value, key, obj, type: TO_PLAIN, options }),
      );
  }
}

type Transform = (value: unknown, obj: TransformFnParams['obj']) => unknown;

function applies({ groups, since, until }: ExposeOptions, { groups: asked, version }: Serialization): boolean {
  if (groups?.length && !groups.some((group) => asked?.includes(group))) return false;
  return version === undefined || (version >= (since ?? -Infinity) && version < (until ?? Infinity));
}

const exposures = new WeakMap<Class, Exposure>();

export function exposureOf(type: Class | undefined): Exposure | undefined {
  if (typeof type !== 'function' || !type.prototype) return undefined;
  if (!exposures.has(type)) exposures.set(type, new Exposure(type));
  return exposures.get(type);
}
