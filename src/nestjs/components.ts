import type { Type } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import type { ContextId, ModulesContainer } from '@nestjs/core';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper';
import { ownDeclarations } from '../decorators/declarations';

/** Nest's record of a controller, a provider, a guard or an interceptor. */
export type Component = InstanceWrapper<object>;

/** The controllers and providers of an application. */
export function componentsOf(modules: ModulesContainer): Component[] {
  return [...modules.values()]
    .flatMap(({ controllers, providers }) => [...controllers.values(), ...providers.values()])
    .filter((component) => !component.isAlias) as Component[];
}

/** The classes by which a component is known before it is built: that of its instance first, then its token. */
export function classesOf({ metatype, inject, token, instance }: Component): Type[] {
  const own = inject ? undefined : (metatype ?? instance?.constructor);
  return [own, token].filter((type): type is Type => typeof type === 'function');
}

export function hasTools(type: Type): boolean {
  for (let prototype = type.prototype; prototype; prototype = Object.getPrototypeOf(prototype)) {
    if (ownDeclarations(prototype).size > 0) return true;
  }
  return false;
}

export function isSingleton(component: Component): boolean {
  return component.isDependencyTreeStatic() && !component.isTransient;
}

/** The component's instance for one request, from its own module. */
export async function resolveIn<Instance = object>(
  component: InstanceWrapper,
  contextId: ContextId,
): Promise<Instance> {
  if (isSingleton(component)) return component.instance;
  const module = component.host!.getProviderByKey<ModuleRef>(ModuleRef).instance;
  return module.resolve(component.token, contextId, { strict: true });
}
