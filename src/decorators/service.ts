import 'reflect-metadata';
import * as typedi from 'typedi';
import type { Constructable, ContainerInstance } from 'typedi';
import type { Class } from './value-options';

// Imported whole, or webpack trims typedi's entry and runs its circular imports in an order that throws.
const { Container } = typedi;

// Without metadata, only the source tells `constructor() { super(x) }` from an inherited constructor.
// Compilers write the same, passing on `arguments`, for a class that has fields but no constructor.
const EMPTY_CONSTRUCTOR = /\bconstructor\s*\(\s*\)\s*\{(?!\s*super\(\.\.\.arguments\))/;

/** Registers a class in typedi unless it is there already, so that mocks and factories win. */
export function registerService(service: Class): void {
  const type = service as Constructable<object>;
  if (Container.has(type)) return;
  Container.set({ id: type, type, factory: construct });
}

/**
 * Builds a service as typedi would, without two of its habits: appending the container to the arguments, where it
 * lands in defaulted parameters, and applying a parent's `@Inject` to a child's own constructor.
 */
export function construct(container: ContainerInstance, service: Constructable<object>): object {
  const { owner, types } = constructorOf(service);
  const dependencies = types.map((type, index) => {
    const handler = Container.handlers.find((entry) => entry.index === index && entry.object === owner);
    if (handler) return handler.value(container);
    return isService(type) ? container.get(type) : undefined;
  });
  return new service(...dependencies);
}

/** The class whose constructor receives the arguments, and the parameter types that the compiler recorded for it. */
export function constructorOf(service: Class): { owner: Class; types: unknown[]; isReflected: boolean } {
  for (let owner = service; ; owner = Object.getPrototypeOf(owner)) {
    const types: unknown[] | undefined = Reflect.getOwnMetadata('design:paramtypes', owner);
    const isRoot = !Object.getPrototypeOf(owner).prototype;
    if (types || owner.length > 0 || isRoot || EMPTY_CONSTRUCTOR.test(String(owner))) {
      return { owner, types: types ?? [], isReflected: types !== undefined };
    }
  }
}

export function isService(type: unknown): type is Constructable<object> {
  return typeof type === 'function' && !['String', 'Number', 'Boolean', 'Object'].includes(type.name);
}
