import { All, Controller, Inject, Req, Res, VERSION_NEUTRAL } from '@nestjs/common';
import type { InjectionToken, Type } from '@nestjs/common';
import { checkOptions, isFunction, TEXT } from '../../options/check-options';
import type { Rule } from '../../options/check-options';
import type { Component } from '../components';
import type { EndpointOptions } from '../options';

export type EndpointName = 'chat' | 'mcp';

export interface Endpoint {
  /** Takes the request and the response of Express or Fastify. */
  handle(request: never, response: never): Promise<void>;
  /** Called once an HTTP application has its body parser, before its modules' middleware and its routes. */
  prepare?(): void;
  /** Called once it has its routes. */
  start?(): void;
  close?(): Promise<void>;
}

const isGuard = (guard: unknown): boolean => isFunction(guard) || isFunction(Object(guard).canActivate);
const GUARDS: Rule = [
  (value) => Array.isArray(value) && value.every(isGuard),
  'a list of guards; is an import circular?',
];

/**
 * A controller with no routes yet. Nest must know it from the start, or request-scoped global guards would not apply
 * to it, but its paths and guards may come from a factory.
 */
export function endpointController(owner: InjectionToken): Type {
  @Controller({ version: VERSION_NEUTRAL })
  class ToolwrightController {
    constructor(@Inject(owner) private readonly served: { endpoints: Record<EndpointName, Endpoint> }) {}

    chat(@Req() request: never, @Res() response: never): Promise<void> {
      return this.served.endpoints.chat.handle(request, response);
    }

    mcp(@Req() request: never, @Res() response: never): Promise<void> {
      return this.served.endpoints.mcp.handle(request, response);
    }
  }
  Reflect.defineMetadata('swagger/apiExcludeController', [true], ToolwrightController);
  return ToolwrightController;
}

/**
 * Makes a method of the controller a route, and gives it. This is in time, since Nest builds a module's guards and
 * controllers after its providers.
 */
export function mount(
  name: EndpointName,
  { path = name, guards = [] }: EndpointOptions,
  controller: Component,
): object {
  checkOptions(`ToolwrightModule, ${name}`, { path, guards }, { path: TEXT, guards: GUARDS });
  const type = controller.metatype as Type;
  const base = path.replace(/\/+$/, '');
  const descriptor = Object.getOwnPropertyDescriptor(type.prototype, name)!;
  const paths = name === 'chat' ? [base, `${base}/:threadId`, `${base}/:threadId/:action`] : base;
  All(paths)(type.prototype, name, descriptor);
  Reflect.defineMetadata('__guards__', [...guards], descriptor.value);
  for (const guard of guards) if (typeof guard === 'function') controller.host!.addInjectable(guard, 'guard', type);
  return descriptor.value;
}
