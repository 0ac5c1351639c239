import { ClassSerializerInterceptor, ForbiddenException } from '@nestjs/common';
import type { CanActivate, NestInterceptor, Type } from '@nestjs/common';
import { GuardsConsumer } from '@nestjs/core/guards/guards-consumer';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host';
import { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper';
import { InterceptorsConsumer } from '@nestjs/core/interceptors/interceptors-consumer';
import { lastValueFrom } from 'rxjs';
import type { Serialization } from '../../decorators/exposure';
import type { ToolRuntime } from '../../index';
import type { Report } from '../../schema';
import { versionsOf } from '../../tools/scan/framework';
import type { Adoption, DeclaredTool } from '../../tools/scan/framework';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { Application } from '../application';
import { classesOf, resolveIn } from '../components';
import type { Component } from '../components';
import { guardedBy } from '../guarded-by';
import type { GuardedCall } from '../guarded-by';
import { answerTo, doubtingTimeout, keepingApproval } from '../http-errors';
import { nestParametersOf } from '../nest-parameters';
import { globalGuardsOf } from '../route/route-check';
import type { CallScope, CallScopes } from './call-scope';

interface Home {
  component: Component;
  application: Application;
  scopes: CallScopes;
}

type Handler = () => unknown;

/**
 * Runs a method under its guards and interceptors. Nest's `ExternalContextCreator` is not used: it cannot run guards
 * alone, and it skips without a word those that it cannot resolve.
 */
export function adoptProviderMethod(declared: DeclaredTool, home: Home, report: Report): Adoption {
  const { component, application, scopes } = home;
  const { method, where } = declared;
  const classes = classesOf(component);
  if (typeof declared.toolkit !== 'function') classes.unshift(declared.toolkit.constructor as Type);
  // A mock has none of the decorators of the class that it stands in for.
  const type = classes.find((each) => Reflect.hasMetadata('__guards__', each)) ?? classes[0];
  const handler = handlerOf(classes, method);
  const [guards, interceptors] = ['__guards__', '__interceptors__'].map((key) =>
    [type, handler]
      .flatMap((owner): object[] => Reflect.getMetadata(key, owner) ?? [])
      .map((enhancer) => enhancerOf(enhancer, component) ?? unresolved(enhancer as Type, where, report)),
  );
  // Nest's consumers read only the constructor of the instance that they are given.
  const host = { constructor: type };

  async function runGuards({ instance, args, runtime }: GuardedCall, tool: ScannedTool): Promise<void> {
    const scope = await scopes.enter(runtime, instance);
    Object.assign(scope.request, { params: args, query: args, body: args });
    const all = [...globalGuardsOf(application), ...guards];
    if (all.length === 0) return;
    await application.callers.require(runtime, tool.definition.name);
    try {
      const resolved = await instancesOf<CanActivate>(all, scope);
      if (await new GuardsConsumer().tryActivate(resolved, httpArgumentsOf(scope), host, handler, 'http')) return;
    } catch (error) {
      throw keepingApproval(error, tool.options, tool.definition.name);
    }
    throw new ForbiddenException('Forbidden resource');
  }

  async function intercept(call: () => unknown, runtime: ToolRuntime): Promise<unknown> {
    if (interceptors.length === 0) return call();
    const scope = await scopes.of(runtime);
    const resolved = await instancesOf<NestInterceptor>(interceptors, scope);
    const consumer = new InterceptorsConsumer();
    const results = consumer.intercept(resolved, httpArgumentsOf(scope), host, handler, async () => call(), 'http');
    return lastValueFrom((await results) as never, { defaultValue: undefined });
  }

  const declarations = [...declared.declarations];
  for (const { index, kind, factory, data, pipes } of nestParametersOf(type, method)) {
    if (kind !== 'request' && (!factory || pipes.length > 0)) continue;
    const inject = async (runtime: ToolRuntime): Promise<unknown> => {
      // Or the method would get `undefined` for its user, which many queries take for "anybody".
      await application.callers.require(runtime, where);
      const scope = await scopes.of(runtime);
      return factory ? factory(data, new ExecutionContextHost(httpArgumentsOf(scope), type, handler)) : scope.request;
    };
    declarations[index] = [...(declarations[index] ?? []), { kind: 'injected', inject, isAwaited: true }];
  }

  return {
    declarations,
    complete: (tool) => ({
      ...tool,
      answerTo,
      serialization: () => globalSerializationOf(application),
      options: guardedBy((call) => runGuards(call, tool), tool.options),
      run: (call, _, runtime) =>
        intercept(call, runtime).catch((error) => Promise.reject(doubtingTimeout(error, tool.options))),
    }),
  };
}

/** Global interceptors do not run round a provider, but what their serializer hides must stay hidden. */
function globalSerializationOf({ config }: Application): Serialization | undefined {
  const serializer = config.getGlobalInterceptors().find((each) => each instanceof ClassSerializerInterceptor);
  return serializer && Reflect.get(serializer, 'defaultOptions');
}

/** An override keeps its parent's `@Tool`, so it must keep the parent's guards and roles too, which Nest would drop. */
function handlerOf(classes: Type[], method: string | symbol): Handler {
  const versions = [...new Set(classes.toReversed().flatMap((type) => versionsOf(type, method)))];
  if (versions.length === 1) return versions[0] as Handler;
  const handler = Object.defineProperty(() => undefined, 'name', { value: String(method) });
  for (const version of versions) {
    for (const key of Reflect.getMetadataKeys(version))
      Reflect.defineMetadata(key, Reflect.getMetadata(key, version), handler);
  }
  return handler;
}

/** An instance as it is, or Nest's record of a class. */
function enhancerOf(enhancer: object, { host }: Component): object | undefined {
  if (typeof enhancer !== 'function') return enhancer;
  return host!.injectables.get(enhancer) ?? host!.providers.get(enhancer);
}

function unresolved(enhancer: Type, where: string, report: Report): object {
  report(`${where}: Nest has not built ${enhancer.name} for it. Add ${enhancer.name} to the providers of its module.`);
  return enhancer;
}

function instancesOf<Instance>(enhancers: object[], { contextId }: CallScope): Promise<Instance[]> {
  return Promise.all(
    enhancers.map(async (each) =>
      each instanceof InstanceWrapper ? resolveIn<Instance>(each, contextId) : (each as Instance),
    ),
  );
}

function httpArgumentsOf({ request, response }: CallScope): unknown[] {
  return [request, response, () => undefined];
}
