import { Container, ContainerInstance } from 'typedi';
import type { ServiceMetadata } from 'typedi';
import type { Awaitable } from '../async/promises';
import type { ToolRuntime } from '../runtime/tool-runtime';
import { construct, constructorOf, isService, registerService } from '../decorators/service';
import type { Class } from '../decorators/value-options';
import type { Report } from '../schema';

/** Anything that gives an instance for a class: typedi's `Container`, a NestJS application, your own. */
export interface ServiceContainer {
  /** May be async. For a toolkit it is called once for each call, with that call's runtime. */
  get(service: never, runtime: never): unknown;
}

export function asTypedi(container: ServiceContainer): ContainerInstance | undefined {
  if (container === Container) return Container.of();
  return container instanceof ContainerInstance ? container : undefined;
}

/** A function that gives the instance. A class is resolved on each use, so that a mock set later wins. */
export function resolverOf<Instance extends object>(
  service: Class<Instance> | Instance,
  container: ServiceContainer,
): (call?: { readonly runtime: ToolRuntime }) => Awaitable<Instance> {
  if (typeof service !== 'function') return () => service;
  const typedi = asTypedi(container);
  if (!typedi) return (call) => container.get(service as never, call?.runtime as never) as Awaitable<Instance>;
  return () => {
    if (!typedi.has(service as never)) registerService(service as Class);
    return typedi.get<Instance>(service as never);
  };
}

/** Reports each constructor, of the service or of what it needs, whose parameters typedi could not fill. */
export function checkInjection(service: Class, container: ServiceContainer, report: Report): void {
  const typedi = asTypedi(container);
  if (!typedi) return;
  const seen = new Set<Class>();
  // Stands in for the container, to learn what an `@Inject` asks for without building it.
  const probe = { get: (id: unknown) => visit(id) } as unknown as ContainerInstance;

  function visit(id: unknown): void {
    const entry = entryOf(typedi!, id) ?? entryOf(Container.of(), id);
    const isReady = entry && (typeof entry.value !== 'symbol' || (entry.factory && entry.factory !== construct));
    const type = entry?.type ?? id;
    if (isReady || !isService(type) || seen.has(type)) return;
    seen.add(type);

    const { owner, types, isReflected } = constructorOf(type);
    if (!isReflected && owner.length > 0) report(unreflected(type, owner));
    const handlers = Container.handlers.filter(({ object, index }) =>
      index === undefined
        ? Object.prototype.isPrototypeOf.call(object, Object.create(type.prototype))
        : object === owner,
    );
    types.forEach((needed, index) => {
      if (handlers.some((handler) => handler.index === index)) return;
      if (needed !== Function) return visit(needed);
      report(
        `${type.name}, constructor parameter ${index + 1}: its class is not known at run time. ` +
          'Import it without `type`, or name it with @Inject.',
      );
    });
    for (const handler of handlers) {
      try {
        handler.value(probe);
      } catch {
        // The type is not defined yet. typedi says so itself if that still holds when the service is built.
      }
    }
  }
  visit(service);
}

function unreflected(service: Class, owner: Class): string {
  const inherited = owner === service ? '' : ` (from ${owner.name})`;
  return (
    `${service.name}, constructor${inherited}: the types of its parameters were not recorded, so they cannot be injected. ` +
    'Decorate the class and compile with "emitDecoratorMetadata". Under tsx or esbuild, which emit no metadata, ' +
    'use property injection instead: @Inject(() => Dependency) dependency!: Dependency.'
  );
}

/** typedi has no public way to tell a class from a factory or a ready instance. An empty entry's value is a symbol. */
function entryOf(container: ContainerInstance, id: unknown): ServiceMetadata | undefined {
  return (container as unknown as { findService(id: unknown): ServiceMetadata | undefined }).findService(id);
}
